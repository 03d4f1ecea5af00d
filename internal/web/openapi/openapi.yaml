openapi: 3.1.0
info:
  title: Lapse
  version: "1"
  summary: Closes unpaid orders on time, and never a paid one.
  description: |
    Create an order at checkout and report its payment. If none arrives by `closes_at`,
    Lapse closes the order and writes an event, so that the shop can release its stock.

    **Requests.** A body is read as JSON whatever its `Content-Type`, with or without a BOM,
    up to 256 KiB and 32 levels deep. `null` means absent. An empty body and `[]` both stand
    for `{}`. Unknown fields, and unknown or repeated query parameters, are refused.

    **Errors** are RFC 9457 problems with a stable `code`. A 4xx changes nothing, except that
    a flagged payment, or a trade for an order that has ended, is stored. After a 503 the outcome is unknown, and the call is safe to repeat.

    **Lists** return `data` and `next`. Pass `next` as `after` to continue.

    **Growth.** `status` has three values for good. Fields, event types, error codes, actors
    and reasons may be added. So reply schemas are open, and `x-extensible-enum` lists the values known today.

    Every reply has an `X-Request-Id`, which also marks the server's log line for a fault. Send
    your own (up to 128 visible ASCII characters) to have it used. Every GET also answers HEAD.
servers:
  - url: /
security:
  - key: []
tags:
  - {name: Orders, description: "Create, read and change orders."}
  - {name: Payments, description: "Report payments, and settle those that could not pay their order."}
  - {name: Trades, description: "Ways to pay at Stripe, PayPal, WeChat Pay or Alipay. Lapse opens them, hears of their payments, and closes them."}
  - {name: Stock, description: "Units that orders reserve, buy and free in their own commits. Optional."}
  - {name: Events, description: "Every change, once, in the order in which it was committed."}
  - {name: Timers, description: "Named follow-ups on an order, each of which becomes an event."}
  - {name: Checkout, description: "For the buyer's browser or app. The order's token stands in for a key, and `LAPSE_CORS_ORIGINS` says which sites may call."}
  - {name: Webhooks, description: "Lapse's calls to the shop, signed by Standard Webhooks."}
  - {name: Admin, description: "Watch and steer closing. Needs an admin key, or a viewer key to read. A support key reads all but reports and the export."}
  - {name: Service, description: "Needs no key and shows no order data."}

webhooks:
  event:
    post:
      operationId: receiveEvent
      tags: [Webhooks]
      summary: An event, posted to each endpoint that asks for its type
      description: |
        Webhooks can repeat and arrive out of order. Drop a `webhook-id` that you have seen, and
        follow the order with the highest `version`. A reminder is not sent once its order cannot be
        paid, its deadline has moved, or a later reminder is due.
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookId"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Event"}
      responses:
        2XX:
          description: Delivered.
        default:
          description: |
            Tried again by `LAPSE_WEBHOOK_RETRIES`, and then `failed` until it is replayed.
            `Retry-After` is honoured. Redirects are not followed.

  test:
    post:
      operationId: receiveTest
      tags: [Webhooks]
      summary: A sample, posted when an admin tests the endpoint
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookId"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TestEvent"}
      responses:
        default:
          description: The answer is shown to the admin.

  paymentCheck:
    post:
      operationId: answerPaymentCheck
      tags: [Webhooks]
      summary: Is this order paid? Posted to LAPSE_PAYMENT_CHECK_URL
      description: |
        Asked before a timeout or a buyer's cancel closes an order. It may be asked more than
        once, and need not end in a close: release stock on `order.closed`, never here.
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookId"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PaymentCheck"}
      responses:
        "200":
          description: The shop's verdict.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CheckAnswer"}
        default:
          description: |
            Any other reply, or none in 10 s, never closes the order. On a timeout Lapse holds it
            and asks again, after 1 s at first and doubling up to 5 min. A buyer's cancel gets 503.

  batchPaymentCheck:
    post:
      operationId: answerBatchPaymentCheck
      tags: [Webhooks]
      summary: Are these orders paid? Posted in its place if LAPSE_PAYMENT_CHECK_BATCH is above 1
      description: |
        The payment check for all the orders that are due now, up to the batch's size and about 1 MiB.
        A batch is never delayed to fill it, so it may hold just one order.
      security: []
      parameters:
        - $ref: "#/components/parameters/WebhookId"
        - $ref: "#/components/parameters/WebhookTimestamp"
        - $ref: "#/components/parameters/WebhookSignature"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/BatchPaymentCheck"}
      responses:
        "200":
          description: The shop's verdicts.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BatchCheckAnswer"}
        default:
          description: Any other reply, or none in 10 s, holds every order of the batch.
