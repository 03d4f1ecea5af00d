paths:
  /v1/orders:
    post:
      operationId: createOrder
      tags: [Orders]
      summary: Create an order
      description: |
        Starts the countdown. The same request again is answered with 200 and the order as it
        now is, however late. The same id with other content is 409 `order_exists`.

        Tracked `items` are reserved, all or none: too little is 409 `out_of_stock`. A customer who has too much is 409 `limit_reached`.
      parameters:
        - name: Idempotency-Key
          in: header
          description: Makes a request without an `id` safe to repeat, as one key always gives one id.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CreateOrder"}
      responses:
        "200":
          description: A repeat. The order as it now is.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderWithToken"}
        "201":
          description: The new order.
          headers:
            Location:
              description: The order's path.
              required: true
              schema: {type: string}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderWithToken"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "409": {$ref: "#/components/responses/TradeConflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}
    get:
      operationId: listOrders
      tags: [Orders]
      summary: List orders, newest first
      parameters:
        - name: status
          in: query
          schema: {$ref: "#/components/schemas/Status"}
        - name: customer_id
          in: query
          schema: {$ref: "#/components/schemas/Id"}
        - name: created_from
          in: query
          description: Created at or after this time. Write an offset's `+` as `%2B`.
          schema: {$ref: "#/components/schemas/TimeInput"}
        - name: created_to
          in: query
          description: Created before this time.
          schema: {$ref: "#/components/schemas/TimeInput"}
        - $ref: "#/components/parameters/Sku"
        - $ref: "#/components/parameters/CloseReason"
        - $ref: "#/components/parameters/ClosedFrom"
        - $ref: "#/components/parameters/ClosedTo"
        - $ref: "#/components/parameters/Confirmed"
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of orders.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    get:
      operationId: getOrder
      tags: [Orders]
      summary: Get an order
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderWithToken"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}
    patch:
      operationId: patchOrder
      tags: [Orders]
      summary: Change an order's content
      description: |
        `metadata` can be replaced at any time; `amount` and `items` only while the order is
        pending (409 `already_paid` or `order_closed`). The deadline never moves.

        If parts have been paid, an `amount` equal to `amount_paid` makes the order paid, and a
        lower one is 409 `amount_below_paid`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PatchOrder"}
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/pay:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    post:
      operationId: payOrder
      tags: [Payments]
      summary: Report a payment
      description: |
        A payment that arrives before the close is committed wins, even after the deadline.
        One that cannot pay the order is stored, flagged and answered with 409:

        | The order is | `code` | The payment's `outcome` |
        |---|---|---|
        | pending, for another amount or currency | `amount_mismatch` | `mismatch` |
        | paid | `already_paid` | `duplicate` |
        | closed | `order_closed` | `late` |

        With `part_payments`, one that leaves a balance is 202, and one above the balance is a
        `mismatch`. If the order closes before the rest arrives, each part is flagged.

        A repeat of a `payment_id` stores nothing and tells how that payment stands now. With another
        amount or currency, it is 409 `payment_conflict`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PayOrder"}
      responses:
        "200":
          description: This payment counts, and the order is paid.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "202":
          description: This payment counts as a part. The order is still pending.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/confirm:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    post:
      operationId: confirmOrder
      tags: [Orders]
      summary: Let a pending order wait with no deadline
      description: |
        For cash on delivery and invoices. The order stays `pending`, but never times out, sends no
        reminders, is not among the closures, and cannot be cancelled by the buyer. It can be paid, or
        cancelled by the shop. A new deadline undoes this. A repeat changes nothing. Any other order is
        409 `already_paid` or `order_closed`.
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ConfirmOrder"}
      responses:
        "200":
          description: The confirmed order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    post:
      operationId: cancelOrder
      tags: [Orders]
      summary: Close an order now
      description: A paid order is 409 `already_paid`. A closed one keeps its first reason and time.
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CancelOrder"}
      responses:
        "200":
          description: The closed order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/deadline:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    put:
      operationId: moveDeadline
      tags: [Orders]
      summary: Move a pending order's deadline, or switch its way of paying
      description: |
        Clears a hold, and undoes a confirm. Any other order is 409 `already_paid` or `order_closed`.

        Without a `policy`, the order keeps the terms that the request does not give. With one, it gets
        the timeout, grace, reminders and payment check that a new order of that policy would, counted
        from now. `part_payments` changes only if the policy sets it, and stays on once a part is paid.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewTerms"}
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/reopen:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    post:
      operationId: reopenOrder
      tags: [Orders]
      summary: Make a closed order pending again
      description: |
        Its parts that nobody has resolved count, late ones too, and are no longer flagged. If they make up
        the amount, the order is paid. The providers of such parts are asked first. An order that is not
        closed is 409 `order_pending` or `already_paid`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewDeadline"}
      responses:
        "200":
          description: The pending order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/events:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    get:
      operationId: listOrderEvents
      tags: [Events]
      summary: An order's timeline, oldest first
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/EventPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/payments:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    get:
      operationId: listOrderPayments
      tags: [Payments]
      summary: An order's payments, oldest first
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of payments.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PaymentPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/payments/{payment_id}/resolve:
    parameters:
      - $ref: "#/components/parameters/OrderId"
      - $ref: "#/components/parameters/PaymentId"
    post:
      operationId: resolvePayment
      tags: [Payments]
      summary: Settle a flagged payment
      description: |
        A resolution is written once: the same again is 200, and another is 409 `already_resolved`.
        `accepted` makes the order paid, or is 409 `already_paid`. A payment that counts towards its
        order has nothing to resolve (409 `payment_not_flagged`). This moves no money.
        While a refund is pending, it is 409 `refund_pending`. So is accepting a payment whose failed refund may
        yet go through.

        Accepting a payment that came through a trade asks its provider first. One that has gone back is 409
        `already_refunded` or `payment_disputed`, and no clear answer is 503 `payment_unconfirmed`.

        Accepting a payment for a closed order also makes its unresolved parts count again. If an order with
        `part_payments` would still be short, it is 409 `balance_remains` unless `forgive_balance` is true.
        Further flagged payments can then be accepted up to its amount.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ResolvePayment"}
      responses:
        "200":
          description: The resolved payment.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Payment"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/refunds:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    post:
      operationId: createRefund
      tags: [Payments]
      summary: Return all or part of a payment through its provider
      description: |
        The refund is made in the background, and ends with `refund.succeeded` or `refund.failed`. A paid order stays paid.
        A repeat of an `id` returns that refund as it now is, even a failed one. With another amount or payment, it is 409 `refund_conflict`.

        More than is left of the payment is 409 `refund_too_large`, and pending refunds count. A payment that did not come
        through a trade is 409 `not_refundable`, and one that counts towards a pending order is 409 `order_pending`.
        While a failed refund of the payment may still go through, a new one is 409 `refund_pending`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CreateRefund"}
      responses:
        "202":
          description: The refund.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Refund"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}
    get:
      operationId: listRefunds
      tags: [Payments]
      summary: An order's refunds, oldest first
      description: Those that were made at the provider are among them.
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of refunds.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/RefundPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/payments/{payment_id}/refund:
    parameters:
      - $ref: "#/components/parameters/OrderId"
      - $ref: "#/components/parameters/PaymentId"
    post:
      operationId: refundPayment
      tags: [Payments]
      summary: Return a flagged payment through its provider
      description: |
        The refund is made in the background. Success resolves the payment as `refunded`. A failure, even
        a late one, leaves it flagged and writes `refund.failed`. A repeat starts nothing new unless the last
        refund has failed. A payment that did not come through a trade is 409 `not_refundable`, and one
        that counts towards its order is 409 `payment_not_flagged`.
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/RefundPayment"}
      responses:
        "202":
          description: The payment, with its `refund`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Payment"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/trades:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    post:
      operationId: addTrade
      tags: [Trades]
      summary: Open a trade, or register one that you have opened
      description: |
        Without `reference`, Lapse opens a trade for what is due, and the reply has its `action`. That needs
        `LAPSE_PUBLIC_URL`. The same request again gives the same trade, and another one first closes the order's
        other open trades. After 503 `provider_unavailable`, repeat the call. An order can have 20 trades.

        With `reference`, it registers your own. Do that before the buyer sees the trade. If the order is no longer pending,
        the answer is 409 `order_closed` or `already_paid`; the trade is then stored, and closed at the provider.
        An unmatched payment that came through the trade is applied.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/OpenTrade"
                - $ref: "#/components/schemas/NewTrade"
      responses:
        "200":
          description: A repeat. The trade as it now is.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Trade"}
        "201":
          description: The new trade.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Trade"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/TradeConflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}
    get:
      operationId: listTrades
      tags: [Trades]
      summary: An order's trades, oldest first
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TradePage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/trades/{trade_id}/close:
    parameters:
      - $ref: "#/components/parameters/OrderId"
      - name: trade_id
        in: path
        required: true
        description: The trade's `id`.
        schema: {type: string}
    post:
      operationId: closeTrade
      tags: [Trades]
      summary: Close one trade, and leave the order as it is
      description: |
        It is closed at its provider in the background, and `trade.closed` follows. If it turns out to be paid,
        the payment counts. One that is known to be paid is 409 `trade_paid`.

        With `force`, a trade that is in `trouble` is given up at once, and any other if its next call gets no
        clear answer. The order can then time out. Money that still comes is stored like any other.
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CloseTrade"}
      responses:
        "202":
          description: The trade as it now is.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Trade"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/sync:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    post:
      operationId: syncOrder
      tags: [Trades]
      summary: Ask the providers about an order's trades now
      description: It finds payments and refunds whose notices were lost, and closes no trade. If a provider gives no clear answer and the order is not paid, it is 503 `payment_unconfirmed`.
      responses:
        "200":
          description: The order, after any payment that was found.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Order"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/providers/{name}/notify:
    parameters:
      - name: name
        in: path
        required: true
        description: One of the `providers` in the configuration file.
        schema: {type: string}
    post:
      operationId: takeProviderNotice
      tags: [Trades]
      summary: The provider's own webhook
      description: |
        Give this address to the provider. Its signature stands in for a key, and PayPal's only prompts a question. Both the notice and the
        answer have the provider's own form. The payment of a trade that is not registered is kept as unmatched.
      security: []
      responses:
        "200":
          description: The notice is stored.
          content: &providerForms
            application/json:
              schema: {type: object}
            text/plain:
              schema: {type: string}
        "400":
          description: It is forged, for another merchant, or unreadable. Nothing has changed.
          content: *providerForms
        "404":
          description: "`provider_not_found`."
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "413":
          description: It is over 256 KiB.
          content: *providerForms
        "500":
          description: A fault. The provider should send it again.
          content: *providerForms
        "503":
          description: The database is away. The provider should send it again.
          content: *providerForms

  /v1/orders/{id}/timers:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    get:
      operationId: listTimers
      tags: [Timers]
      summary: An order's timers, earliest first
      description: Finished ones are included. Payment reminders are not listed.
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The timers.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TimerPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/orders/{id}/timers/{name}:
    parameters:
      - $ref: "#/components/parameters/OrderId"
      - name: name
        in: path
        required: true
        description: The shop's name for the timer, percent-encoded. It follows the rules for ids.
        schema: {$ref: "#/components/schemas/Id"}
    put:
      operationId: setTimer
      tags: [Timers]
      summary: Set or replace a timer
      description: |
        When its time comes, the timer writes one `order.timer` event, or is skipped if `only_if`
        does not hold then. One that is already due does so at once. The same request again does
        nothing, even after the timer has fired; any other replaces it. An order can have 50
        timers, finished ones included (409 `too_many_timers`).
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SetTimer"}
      responses:
        "200":
          description: The timer.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Timer"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: deleteTimer
      tags: [Timers]
      summary: Delete a timer
      description: An event that it has already written is still delivered.
      responses:
        "204":
          description: The order has no such timer now, whether or not it had one.
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/stock:
    get:
      operationId: listStock
      tags: [Stock]
      summary: List the tracked items, by sku
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of items.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StockPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}
    put:
      operationId: setManyStock
      tags: [Stock]
      summary: Set the totals of many items
      description: Either all are set, or none.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SetManyStock"}
      responses:
        "200":
          description: The items, in the request's order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/StockPage"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "409": {$ref: "#/components/responses/StockConflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/stock/{sku}:
    parameters:
      - name: sku
        in: path
        required: true
        description: The item's sku, percent-encoded. Letter case matters.
        schema: {$ref: "#/components/schemas/Id"}
    get:
      operationId: getStock
      tags: [Stock]
      summary: Get an item's counts
      responses:
        "200":
          description: The item.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stock"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}
    put:
      operationId: setStock
      tags: [Stock]
      summary: Track an item, or set its total
      description: |
        From now on, an order with this `sku` among its `items` reserves units when it is made, keeps them
        if it is paid, and frees them when it closes. Orders from before take nothing.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SetStock"}
      responses:
        "200":
          description: The item.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stock"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "409": {$ref: "#/components/responses/StockConflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: deleteStock
      tags: [Stock]
      summary: Stop tracking an item
      description: Its counts are forgotten, and orders can then have any quantity of it.
      responses:
        "204":
          description: The item is not tracked now, whether or not it was.
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/StockConflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/payments:
    get:
      operationId: listPayments
      tags: [Payments]
      summary: List payments, newest first
      parameters:
        - name: flagged
          in: query
          description: "`true` for payments that wait for a resolution, `false` for all the others."
          schema: {type: boolean}
        - name: payment_id
          in: query
          schema: {$ref: "#/components/schemas/Id"}
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of payments.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PaymentPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/events:
    get:
      operationId: readFeed
      tags: [Events]
      summary: Follow the event feed, oldest first
      description: |
        Never skips or repeats an event. Handle `data`, store `next`, and ask again with it as
        `after`. An empty page means that you have caught up.
      parameters:
        - name: after
          in: query
          description: A page's `next`, or an event's `id`. Without it the feed starts at the oldest event that is kept.
          schema: {type: string}
          example: "1042"
        - name: type
          in: query
          description: Only these types, as a comma list or by repeating the parameter.
          explode: false
          schema: {type: array, items: {$ref: "#/components/schemas/EventType"}}
        - name: wait
          in: query
          description: If there is no event yet, wait this long for one. At most `30s`.
          schema: {$ref: "#/components/schemas/Duration"}
          example: 25s
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: The next events.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/FeedPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "410": {$ref: "#/components/responses/CursorExpired"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/checkout/countdown.js:
    get:
      operationId: getCountdownScript
      tags: [Checkout]
      summary: The script of the lapse-countdown element
      security: []
      responses:
        "200":
          description: It has no dependencies, and may be cached for five minutes.
          content:
            text/javascript:
              schema: {type: string}

  /v1/checkout/{token}:
    parameters:
      - $ref: "#/components/parameters/CheckoutToken"
    get:
      operationId: getCheckout
      tags: [Checkout]
      summary: The buyer's view of an order
      description: Count down from `remaining_ms`, as the buyer's clock may be wrong. The query is ignored.
      security: []
      responses:
        "200":
          description: The view.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Checkout"}
        "404": {$ref: "#/components/responses/CheckoutNotFound"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/CheckoutUnavailable"}
    options:
      operationId: preflightCheckout
      tags: [Checkout]
      summary: CORS preflight
      security: []
      responses:
        "204": {$ref: "#/components/responses/Preflight"}

  /v1/checkout/{token}/stream:
    parameters:
      - $ref: "#/components/parameters/CheckoutToken"
    get:
      operationId: streamCheckout
      tags: [Checkout]
      summary: The buyer's view, as server-sent events
      description: |
        Sends the view now and whenever it changes, also when `payable` turns false at `expires_at`.
        Changes in quick succession may arrive as one. Events are unnamed, so `EventSource.onmessage`
        gets them. A comment after every 15 s of silence keeps proxies from hanging up.

        The stream stays open after a pay or a close, as an order can be reopened: close it when
        you are done. One order can have 20 streams on each instance. `EventSource` reconnects
        by itself after a restart, but not after a 503. The query is ignored.
      security: []
      responses:
        "200":
          description: Each event's `data` is a `Checkout`.
          content:
            text/event-stream:
              schema: {type: string}
        "404": {$ref: "#/components/responses/CheckoutNotFound"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/CheckoutUnavailable"}
    options:
      operationId: preflightCheckoutStream
      tags: [Checkout]
      summary: CORS preflight
      security: []
      responses:
        "204": {$ref: "#/components/responses/Preflight"}

  /v1/checkout/{token}/cancel:
    parameters:
      - $ref: "#/components/parameters/CheckoutToken"
    post:
      operationId: cancelCheckout
      tags: [Checkout]
      summary: The buyer gives up
      description: |
        First closes the order's open trades, and asks the shop's payment check if there is one.
        Paid, partly paid, or held for a payment is 409; `wait` or no clear answer is 503 `payment_unconfirmed`. A closed order keeps
        its first reason.
      security: []
      responses:
        "200":
          description: The view of the closed order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Checkout"}
        "400": {$ref: "#/components/responses/Malformed"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/CheckoutNotFound"}
        "409": {$ref: "#/components/responses/CheckoutConflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/CheckoutUnavailable"}
    options:
      operationId: preflightCheckoutCancel
      tags: [Checkout]
      summary: CORS preflight
      security: []
      responses:
        "204": {$ref: "#/components/responses/Preflight"}

  /v1/checkout/{token}/trades:
    parameters:
      - $ref: "#/components/parameters/CheckoutToken"
    post:
      operationId: openTradeForBuyer
      tags: [Checkout]
      summary: The buyer chooses a way to pay
      description: |
        Opens a trade for what is due, as the shop's own call does. It takes no amount, URL or options.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/OpenTradeForBuyer"}
      responses:
        "200":
          description: A repeat. The same trade.
          content: &buyerTrade
            application/json:
              schema: {$ref: "#/components/schemas/BuyerTrade"}
        "201":
          description: The new trade.
          content: *buyerTrade
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/CheckoutNotFound"}
        "409": {$ref: "#/components/responses/CheckoutConflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/CheckoutUnavailable"}
    options:
      operationId: preflightCheckoutTrades
      tags: [Checkout]
      summary: CORS preflight
      security: []
      responses:
        "204": {$ref: "#/components/responses/Preflight"}

  /v1/checkout/{token}/pay:
    parameters:
      - $ref: "#/components/parameters/CheckoutToken"
    get:
      operationId: getPaymentPage
      tags: [Checkout]
      summary: The payment page, which is the order's checkout_url
      security: []
      parameters:
        - {name: lang, in: query, description: "`en` or `zh`. The browser's language if absent.", schema: {type: string}}
      responses:
        "200":
          description: The page.
          content: &page
            text/html:
              schema: {type: string}
        "404": {description: A page that says that there is no such order., content: *page}
        "500": {description: A page that tries again by itself., content: *page}
        "503": {description: A page that tries again by itself., content: *page}

  /v1/checkout/{token}/return:
    parameters:
      - $ref: "#/components/parameters/CheckoutToken"
    get:
      operationId: returnFromProvider
      tags: [Checkout]
      summary: Where a provider sends the buyer back
      description: |
        Lapse gives this address to the provider itself, with a token that cannot cancel the order.
        It asks the provider, captures an approval, and leads on to the payment page.
      security: []
      responses:
        "303":
          description: To the payment page.
          headers:
            Location:
              required: true
              schema: {type: string}

  /v1/checkout/pay.js:
    get:
      operationId: getPaymentPageScript
      tags: [Checkout]
      summary: The payment page's script
      security: []
      responses:
        "200":
          description: It may be cached for five minutes.
          content:
            text/javascript:
              schema: {type: string}

  /v1/checkout/pay.css:
    get:
      operationId: getPaymentPageStyles
      tags: [Checkout]
      summary: The payment page's styles
      security: []
      responses:
        "200":
          description: It may be cached for five minutes.
          content:
            text/css:
              schema: {type: string}

  /v1/checkout/{token}/sync:
    parameters:
      - $ref: "#/components/parameters/CheckoutToken"
    post:
      operationId: syncCheckout
      tags: [Checkout]
      summary: The buyer is back before the notice
      description: |
        Asks the providers about the order's open trades now, captures an approval, and closes none. An order allows one such call in 3 s.
      security: []
      responses:
        "200":
          description: The view, after any payment that was found.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Checkout"}
        "400": {$ref: "#/components/responses/Malformed"}
        "404": {$ref: "#/components/responses/CheckoutNotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "429":
          description: "`too_many_requests`: wait for `Retry-After`."
          headers:
            Retry-After:
              required: true
              schema: {type: integer, minimum: 1}
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/CheckoutUnavailable"}
    options:
      operationId: preflightCheckoutSync
      tags: [Checkout]
      summary: CORS preflight
      security: []
      responses:
        "204": {$ref: "#/components/responses/Preflight"}

  /v1/admin/closures:
    get:
      operationId: listClosures
      tags: [Admin]
      summary: Pending orders, soonest to close first
      parameters:
        - name: state
          in: query
          description: "`overdue` is past `closes_at`, and neither held nor catching up after an outage."
          schema: {type: string, enum: [overdue, held, catching_up]}
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of pending orders.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/status:
    get:
      operationId: getStatus
      tags: [Admin]
      summary: How closing is going
      description: If the database does not answer, this is 503 and never a row of zeros.
      responses:
        "200":
          description: The status.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ServiceStatus"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/ledger:
    get:
      operationId: readLedger
      tags: [Admin]
      summary: Each movement of money on some days, oldest first
      description: |
        It has every order's payments, whether or not they count, and their refunds. It has no fees, payouts or
        disputes, no unmatched payments, and nothing of the orders that retention has deleted.
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/Timezone"
        - name: provider
          in: query
          schema: {$ref: "#/components/schemas/Id"}
        - name: format
          in: query
          description: "`csv` is all the rows in one file, with times in `timezone`, and with `decimal_amount` for a spreadsheet to add up."
          schema: {type: string, enum: [json, csv], default: json}
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of rows, or the file.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/LedgerPage"}
            text/csv:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/report:
    get:
      operationId: getReport
      tags: [Admin]
      summary: What became of the orders of some days
      description: It covers the orders that were created on those days, as they stand now.
      parameters:
        - $ref: "#/components/parameters/From"
        - $ref: "#/components/parameters/To"
        - $ref: "#/components/parameters/Timezone"
        - name: currency
          in: query
          schema: {$ref: "#/components/schemas/CurrencyInput"}
        - name: policy
          in: query
          schema: {$ref: "#/components/schemas/Id"}
        - name: no_policy
          in: query
          description: Only the orders that have no policy.
          schema: {type: boolean}
        - name: sku
          in: query
          description: The tracked item to give in `items`.
          schema: {$ref: "#/components/schemas/Id"}
      responses:
        "200":
          description: The report.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/checker/pause:
    post:
      operationId: pauseChecker
      tags: [Admin]
      summary: Stop timing orders out
      description: Once this has answered, no instance times an order out. The pause survives restarts. Paying and cancelling go on.
      responses:
        "200":
          description: Closing is paused.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PauseState"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/checker/resume:
    post:
      operationId: resumeChecker
      tags: [Admin]
      summary: Time orders out again
      description: Orders that fell due during the pause now close. To spare them, extend them first.
      responses:
        "200":
          description: Closing is running.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PauseState"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/extend:
    post:
      operationId: extendOrders
      tags: [Admin]
      summary: Give many pending orders more time
      description: |
        For use after a payment provider's outage. It never shortens an order. It works in
        batches, so after a 503 some orders may have moved; repeating the call finishes the job.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ExtendOrders"}
      responses:
        "200":
          description: How many orders this call moved.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Extended"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/import:
    post:
      operationId: importOrders
      tags: [Admin]
      summary: Take over open orders from a file
      description: |
        The body is CSV or JSON Lines of up to 1 GiB and 1,500,000 orders, whatever its `Content-Type`. A row has the
        fields of a new order, with `id` required, and may have `created_at`. Its trade is in `trade_provider`,
        `trade_reference` and `trade_expires_at`, or in `trades`; an order that is already here gets it too. Past deadlines are
        allowed, and no `order.created` webhook is sent.

        Lapse reads the whole file before it writes. It answers 422 and writes nothing if a column is neither read, mapped nor
        ignored, or if the file as a whole is in doubt. Otherwise good rows are imported even if others
        fail, so check `failed`. It is always safe to send the file again.
      parameters:
        - name: dry_run
          in: query
          description: Write nothing, and report what would happen.
          schema: {type: boolean}
        - name: force
          in: query
          description: Import even if the file as a whole is in doubt.
          schema: {type: boolean}
        - name: format
          in: query
          description: "`sql-text` is what `mysql --batch` and `COPY` write. The other two are recognised without it."
          schema: {type: string, enum: [csv, jsonl, sql-text]}
        - name: timezone
          in: query
          description: The zone of times that have no offset.
          schema: {type: string, examples: [Asia/Shanghai]}
        - name: dates
          in: query
          description: How to read 03/04/2026, or a time that is a number.
          schema: {type: string, enum: [dmy, mdy, unix]}
        - name: currency
          in: query
          description: The currency of rows that have none.
          schema: {$ref: "#/components/schemas/CurrencyInput"}
        - name: amounts
          in: query
          description: Whether amounts are like 12900 or like 129.00. If it is left out, only plain digits are taken.
          schema: {type: string, enum: [minor, major], default: minor}
        - name: decimal
          in: query
          description: The decimal mark of major amounts, for those such as 1,234.
          schema: {type: string, enum: [point, comma]}
        - name: encoding
          in: query
          description: The encoding of a file that is not UTF-8 and has no byte order mark.
          schema: {type: string, examples: [windows-1252]}
        - name: map
          in: query
          description: A comma list of FIELD=COLUMN, for columns of other names and for nested keys such as `payment.status`. A time may come from two columns, as `DATE+CLOCK`.
          schema: {type: string, examples: ["id=Order No,amount=Total"]}
        - name: ignore
          in: query
          description: A comma list of columns to leave unread. Every column or key that is not one of Lapse's must be named here or in `map`.
          schema: {type: string}
        - name: unpaid
          in: query
          description: A comma list of all the status values that mean unpaid. If several columns give a status, each is `COLUMN=VALUE`.
          schema: {type: string}
      requestBody:
        required: true
        content:
          text/csv:
            schema: {type: string}
          application/x-ndjson:
            schema: {type: string}
      responses:
        "200":
          description: What became of the rows.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ImportReport"}
        "400":
          description: "`unreadable_body`: the upload broke off, or stalled for 30 s. Nothing was written."
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413":
          description: "`body_too_large`: the file is over 1 GiB."
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/export:
    get:
      operationId: exportOrders
      tags: [Admin]
      summary: Stream orders as a file, newest first
      description: If the export fails part-way, the connection is aborted.
      parameters:
        - name: format
          in: query
          schema: {type: string, enum: [csv, jsonl], default: csv}
        - name: status
          in: query
          schema: {$ref: "#/components/schemas/Status"}
        - name: customer_id
          in: query
          schema: {$ref: "#/components/schemas/Id"}
        - name: created_from
          in: query
          description: Created at or after this time.
          schema: {$ref: "#/components/schemas/TimeInput"}
        - name: created_to
          in: query
          description: Created before this time.
          schema: {$ref: "#/components/schemas/TimeInput"}
        - $ref: "#/components/parameters/Sku"
        - $ref: "#/components/parameters/CloseReason"
        - $ref: "#/components/parameters/ClosedFrom"
        - $ref: "#/components/parameters/ClosedTo"
        - $ref: "#/components/parameters/Confirmed"
      responses:
        "200":
          description: The orders, in a form that imports back.
          content:
            text/csv:
              schema: {type: string}
            application/x-ndjson:
              schema: {type: string}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/erase:
    post:
      operationId: erase
      tags: [Admin]
      summary: Scrub a customer's or an order's personal data
      description: |
        Removes the customer, items, metadata, notes and timer payloads from the orders and from
        their past events. Ids, amounts and times stay, and a pending order still closes. After a
        503 some orders may be done; repeating the call finishes the job.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Erase"}
      responses:
        "200":
          description: How many orders this call scrubbed.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Erased"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/unmatched-payments:
    get:
      operationId: listUnmatchedPayments
      tags: [Admin]
      summary: Payments whose trades are not registered, newest first
      description: |
        One that names a pending order holds it, and never pays it by itself. Register its trade, or dismiss it.
        Those that name no order may be another system's, and go after 30 days.
      parameters:
        - name: order_id
          in: query
          schema: {$ref: "#/components/schemas/Id"}
        - name: names_order
          in: query
          description: "`true` for only those that name an order."
          schema: {type: boolean}
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of them.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/UnmatchedPaymentPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/unmatched-payments/{provider}/{payment_id}/dismiss:
    parameters:
      - name: provider
        in: path
        required: true
        schema: {type: string}
      - $ref: "#/components/parameters/PaymentId"
    post:
      operationId: dismissUnmatchedPayment
      tags: [Admin]
      summary: Take an unmatched payment off the list
      description: Its order is no longer held for it. This moves no money, and registering its trade within 30 days of its arrival still applies it.
      responses:
        "200":
          description: The payment.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/UnmatchedPayment"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/unknown-trades:
    get:
      operationId: listUnknownTrades
      tags: [Admin]
      summary: Trades that their providers do not know
      description: Either the reference or the provider's key is wrong. Mend the key, or close the trade with `force`.
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of them.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/UnknownTradePage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/deliveries:
    get:
      operationId: listDeliveries
      tags: [Admin]
      summary: List webhook deliveries, newest first
      parameters:
        - name: status
          in: query
          schema: {$ref: "#/components/schemas/DeliveryStatus"}
        - name: order_id
          in: query
          schema: {$ref: "#/components/schemas/Id"}
        - name: endpoint
          in: query
          description: All of them if absent.
          schema: {$ref: "#/components/schemas/EndpointName"}
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of deliveries.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DeliveryPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/deliveries/replay:
    post:
      operationId: replayFailedDeliveries
      tags: [Admin]
      summary: Send every failed webhook again
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Replay"}
      responses:
        "200":
          description: How many deliveries are pending again.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Replayed"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/deliveries/{event_id}/replay:
    parameters:
      - name: event_id
        in: path
        required: true
        schema: {type: string}
    post:
      operationId: replayDelivery
      tags: [Admin]
      summary: Send one webhook again
      description: |
        A finished delivery starts a fresh round of retries, and a pending one falls due now. It
        keeps its `webhook-id`, so a shop that has handled it drops it.
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Replay"}
      responses:
        "200":
          description: "The delivery, which goes out in the background. Of several, it is that to `default`, or else the first by name."
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Delivery"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/endpoints/{name}/test:
    parameters:
      - $ref: "#/components/parameters/EndpointName"
    post:
      operationId: testEndpoint
      tags: [Admin]
      summary: Send an endpoint a signed sample
      description: The sample has the type `test`. It is neither stored nor retried.
      responses:
        "200":
          description: How the receiver answered, or why it did not.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/EndpointTest"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/endpoints/{name}:
    parameters:
      - $ref: "#/components/parameters/EndpointName"
    delete:
      operationId: deleteEndpoint
      tags: [Admin]
      summary: Give up the webhooks of a removed endpoint
      description: Deletes all its deliveries, sent or not. After a 503, repeating the call finishes the job.
      responses:
        "204":
          description: Nothing is left of the endpoint.
        "409":
          description: "`endpoint_in_use`: it is still configured."
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/admin/test/advance:
    post:
      operationId: advanceClock
      tags: [Admin]
      summary: Move the clock of a server in test mode
      description: |
        The clock stops at each time at which something falls due, until that has happened: closes, checks,
        reminders, timers, calls to providers, and their webhooks. Unlike other calls, a repeat does it again.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Advance"}
      responses:
        "200":
          description: All that fell due has happened.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Advanced"}
        "404":
          description: "`route_not_found`: the server was not started with `--test-mode`."
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Fault"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /:
    get:
      operationId: getIndex
      tags: [Service]
      summary: Where to start
      security: []
      responses:
        "200":
          description: "With `Accept: application/json`, a pointer to this document."
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Index"}
        "303":
          description: Otherwise, a redirect to the console at `admin/`.

  /healthz:
    get:
      operationId: getHealth
      tags: [Service]
      summary: Whether the process is alive
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}

  /readyz:
    get:
      operationId: getReadiness
      tags: [Service]
      summary: Whether the database answers and is not read-only
      description: Redis plays no part, as Lapse closes orders without it.
      security: []
      responses:
        "200":
          description: Lapse is ready.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /metrics:
    get:
      operationId: getMetrics
      tags: [Service]
      summary: Prometheus metrics
      description: They hold counts and ages, and no order's data. Here they need an admin or a viewer key.
      responses:
        "200":
          description: The Prometheus text format.
          content:
            text/plain:
              schema: {type: string}
        "404":
          description: They are served at `LAPSE_METRICS_LISTEN` instead.
          content:
            application/problem+json:
              schema: {$ref: "#/components/schemas/Problem"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}

  /openapi.json:
    get:
      operationId: getOpenAPI
      tags: [Service]
      summary: This document
      security: []
      responses:
        "200":
          description: An OpenAPI 3.1 document.
          content:
            application/json:
              schema: {type: object, required: [openapi, info, paths]}
