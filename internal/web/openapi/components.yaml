components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: |
        | Key from | Or with the role | Opens |
        |---|---|---|
        | `LAPSE_API_KEYS` | `api` | every route outside `/v1/admin` |
        | `LAPSE_VIEWER_KEYS` | `viewer` | every GET |
        | `LAPSE_SUPPORT_KEYS` | `support` | every GET but the feed, reports, export and metrics; an order's deadline, cancel, confirm, reopen and sync; resolving, refunding, and closing a trade without `force` |
        | `LAPSE_ADMIN_KEYS` | `admin` | every route |

        With no keys configured, Lapse makes an admin key in the file `lapse.key`, in its working folder.
        Only `--demo` and `--test-mode` then serve without a key.

  parameters:
    OrderId:
      name: id
      in: path
      required: true
      description: The order's id, percent-encoded, so `INV/2026/7` is `INV%2F2026%2F7`.
      schema: {$ref: "#/components/schemas/Id"}
    CheckoutToken:
      name: token
      in: path
      required: true
      description: The order's `checkout_token`.
      schema: {type: string}
    WebhookId:
      name: webhook-id
      in: header
      required: true
      description: For an event, its `id`, which is the same on every attempt.
      schema: {type: string}
    WebhookTimestamp:
      name: webhook-timestamp
      in: header
      required: true
      description: The time of this attempt, in Unix seconds.
      schema: {type: integer, format: int64}
    WebhookSignature:
      name: webhook-signature
      in: header
      required: true
      description: One signature for each of the receiver's secrets, separated by spaces.
      schema: {type: string}
    PaymentId:
      name: payment_id
      in: path
      required: true
      description: The payment's id, percent-encoded.
      schema: {$ref: "#/components/schemas/Id"}
    EndpointName:
      name: name
      in: path
      required: true
      schema: {$ref: "#/components/schemas/EndpointName"}
    Sku:
      name: sku
      in: query
      description: Orders that have, or had, stock of this item. One that is not tracked is 404 `stock_not_found`.
      schema: {$ref: "#/components/schemas/Id"}
    CloseReason:
      name: close_reason
      in: query
      schema: {type: string, enum: [timeout, cancelled]}
    ClosedFrom:
      name: closed_from
      in: query
      description: Closed at or after this time. In a very large store, add `created_from` to shorten the search.
      schema: {$ref: "#/components/schemas/TimeInput"}
    ClosedTo:
      name: closed_to
      in: query
      description: Closed before this time.
      schema: {$ref: "#/components/schemas/TimeInput"}
    Confirmed:
      name: confirmed
      in: query
      description: "`true` for the orders that are pending and confirmed, `false` for all the others."
      schema: {type: boolean}
    From:
      name: from
      in: query
      description: The first day. By default, 29 days before `to`. A range can have 3,660 days.
      schema: {type: string, format: date}
    To:
      name: to
      in: query
      description: The last day, which is included. By default, today.
      schema: {type: string, format: date}
    Timezone:
      name: timezone
      in: query
      description: A zone such as `Europe/Berlin`, or an offset. By default, UTC.
      schema: {type: string}
    After:
      name: after
      in: query
      description: The `next` of the previous page.
      schema: {type: string}
    Limit:
      name: limit
      in: query
      description: The most rows to return.
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}

  responses:
    Malformed:
      description: "`malformed_json`: the body is not one JSON object. `unreadable_body`: it did not arrive whole."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            type: about:blank
            title: Bad Request
            status: 400
            code: malformed_json
            detail: "The body must be a JSON object."
    Unauthorized:
      description: "`unauthorized`: no key, or a wrong one."
      headers:
        WWW-Authenticate:
          required: true
          schema: {type: string}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            type: about:blank
            title: Unauthorized
            status: 401
            code: unauthorized
            detail: "The key is not valid."
    Forbidden:
      description: "`forbidden`: the key is too weak."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            type: about:blank
            title: Forbidden
            status: 403
            code: forbidden
            detail: "This route needs an admin key."
    NotFound:
      description: "`order_not_found`, or `payment_not_found`, `trade_not_found`, `stock_not_found`, `delivery_not_found` or `endpoint_not_found` where the request names one of those."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            type: about:blank
            title: Not Found
            status: 404
            code: order_not_found
            detail: "There is no order with this id."
    Conflict:
      description: |
        The order's state does not allow this, or `if_version` is out of date (`version_conflict`).
        Carries the current `order`, and the `payment` if the call was about one. A change that needs more
        stock can get `out_of_stock` with its `items`, or `limit_reached` with its `limit`.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - required: [order]
                properties:
                  order: {$ref: "#/components/schemas/Order"}
    TradeConflict:
      description: |
        `trade_taken`: the reference belongs to another order. A create can get `out_of_stock` with its `items`,
        or `limit_reached` with its `limit`. Any other code carries the current `order`,
        as in `order_exists`, `too_many_trades`, `order_closed` and `already_paid`. A request to open a trade can also get
        `not_payable` (the time is up, or a payment is under way), `order_held`, and `provider_refused`.
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - if: {properties: {code: {enum: [trade_taken, out_of_stock, limit_reached]}}}
                else: {required: [order]}
                properties:
                  order: {$ref: "#/components/schemas/Order"}
    StockConflict:
      description: "`stale_revision`: the item has a later revision. `stock_reserved`: pending orders have some of it."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
    CheckoutNotFound:
      description: "`checkout_not_found`: the same for every token that opens no order."
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - $ref: "#/components/schemas/ForBuyer"
    CheckoutConflict:
      description: "`already_paid`, `order_confirmed`, `order_held`, `partly_paid`, or `amount_mismatch` if the shop knows of a payment that does not fit. For a trade, also `order_closed`, `not_payable`, `provider_refused` and `too_many_trades`. `order` is the buyer's view."
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - $ref: "#/components/schemas/ForBuyer"
    CheckoutUnavailable:
      description: |
        `unavailable`: the database is down or overloaded. `too_many_streams`: the server or the order
        has its fill of streams. `payment_unconfirmed`: the order may be paid, and that could not be settled.
        `provider_unavailable`: the provider did not open the trade.
      headers:
        Retry-After:
          description: Seconds to wait.
          required: true
          schema: {type: integer, minimum: 1}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - $ref: "#/components/schemas/ForBuyer"
    Preflight:
      description: Has the CORS headers if `LAPSE_CORS_ORIGINS` allows the origin, whatever the token.
    CursorExpired:
      description: "`cursor_expired`: the feed no longer continues from this cursor."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            type: about:blank
            title: Gone
            status: 410
            code: cursor_expired
            detail: "Events after this cursor are no longer kept."
    TooLarge:
      description: "`body_too_large`: the body is over 256 KiB."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            type: about:blank
            title: Request Entity Too Large
            status: 413
            code: body_too_large
            detail: "The body is larger than the limit of 256 KiB."
    Invalid:
      description: "`invalid_request`: `errors` names each bad or unknown field or parameter, up to 20."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            type: about:blank
            title: Unprocessable Entity
            status: 422
            code: invalid_request
            detail: "timeuot: is unknown; did you mean timeout?"
            errors:
              - {field: timeuot, message: "is unknown; did you mean timeout?"}
    Fault:
      description: "`internal_error`: the cause is in the server's log, under the reply's `X-Request-Id`."
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            type: about:blank
            title: Internal Server Error
            status: 500
            code: internal_error
            detail: "Something went wrong. The server's log has the cause, under this reply's X-Request-Id."
    Unavailable:
      description: "`unavailable`: the database is down or overloaded, and the outcome is unknown. `payment_unconfirmed`: a provider that had to be asked gave no clear answer. The call is safe to repeat."
      headers:
        Retry-After:
          description: Seconds to wait.
          required: true
          schema: {type: integer, minimum: 1}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
          example:
            type: about:blank
            title: Service Unavailable
            status: 503
            code: unavailable
            detail: "The database is unavailable or overloaded. The outcome is unknown; repeat the call."

  schemas:
    Id:
      type: string
      minLength: 1
      maxLength: 128
      description: |
        The shop's own id: 1 to 128 bytes of UTF-8, compared exactly. No control characters, no
        white space at either end, and not `.` or `..`.
      examples: [A-1001]
    IdInput:
      description: An id. An integer is taken digit for digit, and comes back as a string.
      oneOf:
        - $ref: "#/components/schemas/Id"
        - type: integer
    Amount:
      type: integer
      format: int64
      minimum: 0
      maximum: 9007199254740991
      description: Whole minor units, so 12900 is 129.00.
      examples: [12900]
    AmountInput:
      description: Whole minor units, as a number or a string of digits.
      oneOf:
        - $ref: "#/components/schemas/Amount"
        - {type: string, pattern: "^[0-9]+$"}
    Currency:
      type: string
      pattern: "^[A-Z]{3}$"
      examples: [CNY]
    CurrencyInput:
      type: string
      pattern: "^[A-Za-z]{3}$"
      description: A three-letter code, in any case.
    Time:
      type: string
      format: date-time
      pattern: '\.[0-9]{3}Z$'
      description: UTC, with milliseconds.
      examples: ["2030-01-02T15:04:05.000Z"]
    TimeOrNull:
      type: [string, "null"]
      format: date-time
      pattern: '\.[0-9]{3}Z$'
    TimeInput:
      type: string
      format: date-time
      description: RFC 3339 with an offset, in the years 1971 to 9000. A deadline rounds up to a millisecond.
      examples: ["2030-01-02T23:04:05+08:00"]
    Duration:
      type: string
      description: |
        Such as `500ms`, `90s`, `1h30m`, `7d`, or ISO 8601 without months and years (`PT30M`).
        At most 366 days. A bare number is refused, as its unit is unclear.
      examples: [30m]
    Note:
      type: string
      maxLength: 1000
      description: Up to 1,000 bytes of any text, kept in the event.
    IfVersion:
      type: integer
      format: int64
      minimum: 1
      description: Act only if this is still the order's `version`; otherwise 409 `version_conflict`.
    Metadata:
      type: object
      additionalProperties: true
      description: Any JSON object of the shop's own, up to 8 KiB when compacted. Numbers are kept exact.
    PolicyName:
      $ref: "#/components/schemas/IdInput"
      description: One of the `policies` in the configuration file. Any other name is 422.
    RemindBefore:
      type: array
      maxItems: 10
      items: {$ref: "#/components/schemas/Duration"}
      description: |
        How long before `expires_at` to write an `order.reminder`. Each is above zero, and equal
        ones count once. A reminder fires at most once, and only while the order counts down. Of several
        that are due together, only the latest fires. One
        whose time has passed is skipped; those that have not fired follow a moved deadline.
      examples: [[15m, 5m]]
    EndpointName:
      type: string
      description: One of the `endpoints` in the configuration file, or `default` for `LAPSE_WEBHOOK_URL`.
      examples: [warehouse]
    ActorName:
      type: [string, "null"]
      description: The name of the key that made the call, or of the provider. Null if the key has none, or no key was used.
    Count: {type: integer, format: int64, minimum: 0}
    Status: {type: string, enum: [pending, paid, closed]}
    NextCursor:
      type: [string, "null"]
      description: Pass it as `after` for the next page. Null on the last.

    CreateOrder:
      type: object
      additionalProperties: false
      required: [amount, currency]
      description: |
        Give `timeout` or `expires_at`, not both. A `policy` fills in the `timeout`, `grace`, `remind_before`,
        `payment_check` and `part_payments` that are absent. With no timeout at all, `LAPSE_DEFAULT_TIMEOUT` applies.
      properties:
        id: {$ref: "#/components/schemas/IdInput", description: Generated if absent.}
        amount: {$ref: "#/components/schemas/AmountInput"}
        currency: {$ref: "#/components/schemas/CurrencyInput"}
        timeout: {$ref: "#/components/schemas/Duration", description: How long the buyer has from now. Above zero.}
        expires_at: {$ref: "#/components/schemas/TimeInput", description: When the buyer's time ends. In the future.}
        grace: {$ref: "#/components/schemas/Duration", description: "How long after `expires_at` the order closes. `LAPSE_DEFAULT_GRACE` if absent."}
        customer_id: {$ref: "#/components/schemas/IdInput"}
        items: {$ref: "#/components/schemas/ItemsInput"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        description: {type: string, maxLength: 1000, description: "What the buyer pays for, as shown on the payment page and at the provider. Up to 1,000 bytes."}
        return_url: {type: string, maxLength: 2000, description: Where the payment page sends the buyer afterwards. An http or https URL.}
        policy: {$ref: "#/components/schemas/PolicyName"}
        remind_before: {$ref: "#/components/schemas/RemindBefore"}
        payment_check: {type: boolean, description: False opts this order out of the payment check. True if absent.}
        part_payments: {type: boolean, description: "True lets up to 100 parts, and then the balance, add up to `amount`."}
        trades:
          type: array
          maxItems: 20
          items: {$ref: "#/components/schemas/NewTrade"}
          description: Trades that are open already. A repeat of the create may bring new ones, which are registered too.
      examples:
        - id: A-1001
          amount: 12900
          currency: CNY
          timeout: 30m
          customer_id: u42
          items: [{sku: tea-250, name: Green tea, quantity: 1, unit_amount: 12900}]
    ItemsInput:
      type: array
      maxItems: 1000
      description: What was ordered. Lapse does not add the lines up.
      items:
        type: object
        additionalProperties: false
        required: [sku]
        properties:
          sku: {$ref: "#/components/schemas/IdInput"}
          name: {type: string, maxLength: 1000, description: "Up to 1,000 bytes."}
          quantity: {type: integer, format: int64, minimum: 1, maximum: 9007199254740991, description: 1 if absent.}
          unit_amount: {$ref: "#/components/schemas/AmountInput"}
    NewTrade:
      type: object
      additionalProperties: false
      required: [provider, reference]
      properties:
        provider: {type: string, description: One of the `providers` in the configuration file.}
        reference: {$ref: "#/components/schemas/IdInput", description: "At Stripe, the id of the Checkout Session or PaymentIntent. At WeChat Pay and Alipay, the `out_trade_no`."}
        expires_at: {$ref: "#/components/schemas/TimeInput", description: "The deadline that you gave the provider. Required for Alipay, and then at most an hour after the order's."}
      examples:
        - {provider: stripe, reference: cs_test_a1B2}
    OpenTrade:
      type: object
      additionalProperties: false
      required: [provider]
      properties:
        provider: {type: string, description: One of the `providers` in the configuration file.}
        method: &method {type: string, description: "The first is the default. Stripe: `checkout`, `intent`. WeChat Pay: `native`, `h5`, `jsapi`, `app`. Alipay: `page`, `wap`, `qr`, `app`. PayPal: `checkout`."}
        payer_ip: &payerIP {type: string, description: "The buyer's address, for WeChat Pay's `h5`."}
        openid: &openID {type: string, description: "The buyer's, for WeChat Pay's `jsapi`."}
        app_id: &appID {type: string, description: "Which of WeChat Pay's `app_id` takes the payment. The first if absent."}
        options: {type: object, additionalProperties: true, description: "Passed on to Stripe. Each replaces the option of that name in the provider's entry."}
      examples:
        - {provider: stripe}

    OpenTradeForBuyer:
      type: object
      additionalProperties: false
      required: [provider]
      description: Without `payer_ip`, Lapse takes the caller's address.
      properties:
        provider: {type: string}
        method: *method
        payer_ip: *payerIP
        openid: *openID
        app_id: *appID
      examples:
        - {provider: stripe}

    RefundPayment:
      type: object
      additionalProperties: false
      properties:
        note: {$ref: "#/components/schemas/Note"}
        if_version: {$ref: "#/components/schemas/IfVersion"}
      examples:
        - {note: Paid twice}
    CreateRefund:
      type: object
      additionalProperties: false
      required: [id]
      properties:
        id: {$ref: "#/components/schemas/Id", description: "Your own id for it, unique within the order. It makes a repeat safe, so use a new one only for a new refund."}
        amount: {type: integer, format: int64, minimum: 1, description: "In minor units. By default, all that is left of the payment."}
        payment_id: {$ref: "#/components/schemas/Id", description: "Needed only if the order has several that could be meant."}
        reason: {$ref: "#/components/schemas/Note", description: "For your own records. The provider and the buyer do not get it."}
        if_version: {$ref: "#/components/schemas/IfVersion"}
      examples:
        - {id: return-81, amount: 2900, reason: One tin was dented}
    CloseTrade:
      type: object
      additionalProperties: false
      properties:
        force: {type: boolean, description: "Give the trade up if its provider does not know it, or cannot answer. Needs an admin key."}
        note: {$ref: "#/components/schemas/Note"}
      examples:
        - {force: true, note: The reference was mistyped}
    PatchOrder:
      type: object
      additionalProperties: false
      description: Each field that is given is replaced whole.
      properties:
        amount: {$ref: "#/components/schemas/AmountInput"}
        items: {$ref: "#/components/schemas/ItemsInput"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        if_version: {$ref: "#/components/schemas/IfVersion"}
      examples:
        - {amount: 9900, metadata: {coupon: SPRING}, if_version: 1}
    PayOrder:
      type: object
      additionalProperties: false
      required: [payment_id]
      properties:
        payment_id: {$ref: "#/components/schemas/IdInput", description: The provider's id for the payment. It makes the call safe to repeat.}
        amount: {$ref: "#/components/schemas/AmountInput", description: "What was paid. The order's amount if absent. An order with `part_payments` requires it."}
        provider: {$ref: "#/components/schemas/IdInput", description: "A label, stored with the payment."}
        currency: {$ref: "#/components/schemas/CurrencyInput", description: The order's currency if absent.}
        paid_at: {$ref: "#/components/schemas/TimeInput", description: When the provider took the money. Now if absent. It has no say in who wins.}
      examples:
        - {payment_id: pay_81, amount: 12900, currency: CNY}
    ConfirmOrder:
      type: object
      additionalProperties: false
      properties:
        note: {$ref: "#/components/schemas/Note"}
        if_version: {$ref: "#/components/schemas/IfVersion"}
      examples:
        - {note: Cash on delivery}
    CancelOrder:
      type: object
      additionalProperties: false
      properties:
        note: {$ref: "#/components/schemas/Note"}
        if_version: {$ref: "#/components/schemas/IfVersion"}
      examples:
        - {note: Out of stock}
    NewTerms:
      type: object
      description: Give one of `timeout` and `expires_at`, or a `policy`.
      additionalProperties: false
      oneOf:
        - required: [timeout]
        - required: [expires_at]
        - required: [policy]
          not: {anyOf: [{required: [timeout]}, {required: [expires_at]}]}
      properties:
        timeout: {$ref: "#/components/schemas/Duration", description: "From now. Above zero."}
        expires_at: {$ref: "#/components/schemas/TimeInput", description: "In the future."}
        policy: {$ref: "#/components/schemas/PolicyName"}
        grace: {$ref: "#/components/schemas/Duration"}
        remind_before: {$ref: "#/components/schemas/RemindBefore", description: "These replace the old reminders. An empty list removes them."}
        payment_check: {type: boolean}
        note: {$ref: "#/components/schemas/Note"}
        if_version: {$ref: "#/components/schemas/IfVersion"}
      examples:
        - {timeout: 15m, remind_before: [5m]}
    NewDeadline:
      type: object
      additionalProperties: false
      oneOf:
        - required: [timeout]
        - required: [expires_at]
      properties:
        timeout: {$ref: "#/components/schemas/Duration", description: From now. Above zero.}
        expires_at: {$ref: "#/components/schemas/TimeInput", description: In the future.}
        note: {$ref: "#/components/schemas/Note"}
        if_version: {$ref: "#/components/schemas/IfVersion"}
      examples:
        - {timeout: 15m}
    ResolvePayment:
      type: object
      additionalProperties: false
      required: [resolution]
      properties:
        resolution: {type: string, enum: [refunded, accepted, dismissed]}
        note: {$ref: "#/components/schemas/Note"}
        forgive_balance: {type: boolean, description: "Accept it even though an order with `part_payments` would then not be paid in full."}
        if_version: {$ref: "#/components/schemas/IfVersion"}
      examples:
        - {resolution: refunded, note: Refund re_17}
    ExtendOrders:
      type: object
      additionalProperties: false
      required: [expiring_before, expires_at]
      properties:
        expiring_before: {$ref: "#/components/schemas/TimeInput", description: "Selects the pending orders whose `expires_at` is before this."}
        expires_at: {$ref: "#/components/schemas/TimeInput", description: Their new deadline. In the future.}
        note: {$ref: "#/components/schemas/Note"}
      examples:
        - {expiring_before: "2030-01-02T16:00:00Z", expires_at: "2030-01-02T17:00:00Z", note: Provider outage}

    Order:
      allOf:
        - $ref: "#/components/schemas/OrderFields"
    OrderWithToken:
      allOf:
        - $ref: "#/components/schemas/OrderFields"
      properties:
        checkout_token:
          type: string
          pattern: "^[A-Za-z0-9_-]+$"
          description: Lets the buyer see, pay and cancel this order, through the checkout routes. Absent for a viewer or a support key.
        checkout_url:
          type: string
          description: Lapse's payment page for this order. It comes with the token, if `LAPSE_PUBLIC_URL` and a provider are set.
    OrderFields:
      type: object
      required: [id, status, amount, amount_paid, amount_refunded, currency, customer_id, items, metadata, description, return_url, policy, part_payments, created_at, expires_at, closes_at, confirmed_at, paid_at, closed_at, close_reason, held, version]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        status: {$ref: "#/components/schemas/Status"}
        amount: {$ref: "#/components/schemas/Amount"}
        amount_paid: {$ref: "#/components/schemas/Count", description: "The money that counts towards `amount`. A part stays in it, also after a close, until it is refunded or dismissed."}
        amount_refunded: {$ref: "#/components/schemas/Count", description: "What has gone back since, of the payments that have paid the order. It leaves `amount_paid` as it is."}
        currency: {$ref: "#/components/schemas/Currency"}
        customer_id: {type: [string, "null"], minLength: 1}
        items: {type: array, items: {$ref: "#/components/schemas/Item"}}
        metadata: {$ref: "#/components/schemas/Metadata"}
        description: {type: [string, "null"]}
        return_url: {type: [string, "null"]}
        policy: {type: [string, "null"], description: The policy that its terms last came from.}
        part_payments: {type: boolean}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time", description: The deadline to show the buyer.}
        closes_at: {$ref: "#/components/schemas/Time", description: "`expires_at` plus the grace. The order never times out before this."}
        confirmed_at: {$ref: "#/components/schemas/TimeOrNull", description: "If set, the order never times out, whatever `closes_at` says."}
        paid_at: {$ref: "#/components/schemas/TimeOrNull"}
        closed_at: {$ref: "#/components/schemas/TimeOrNull"}
        close_reason: {type: [string, "null"], x-extensible-enum: [timeout, cancelled, null]}
        held:
          type: [object, "null"]
          description: Set while the payment check or a trade keeps the order open past `closes_at`, and at any time while money at a provider waits for a person.
          required: [since, reason, next_check_at]
          properties:
            since: {$ref: "#/components/schemas/Time"}
            reason:
              type: string
              x-extensible-enum: [wait, no_clear_answer, payment_flagged, payment_unmatched, part_paid, trade_open, provider_unclear]
              description: The shop asked for time, or gave no clear answer. A payment does not fit the order, has no registered trade, or is only a part. Or a trade can still be paid, or its provider gave no clear answer.
            next_check_at: {$ref: "#/components/schemas/Time"}
        version: {type: integer, format: int64, minimum: 1, description: Grows with every change.}
      examples:
        - id: A-1001
          status: pending
          amount: 12900
          amount_paid: 0
          amount_refunded: 0
          currency: CNY
          customer_id: u42
          items: [{sku: tea-250, name: Green tea, quantity: 1, unit_amount: 12900}]
          metadata: {}
          description: Green tea
          return_url: https://shop.example/orders/A-1001
          policy: null
          part_payments: false
          created_at: "2030-01-02T15:04:05.000Z"
          expires_at: "2030-01-02T15:34:05.000Z"
          closes_at: "2030-01-02T15:34:05.000Z"
          confirmed_at: null
          paid_at: null
          closed_at: null
          close_reason: null
          held: null
          version: 1
    Item:
      type: object
      required: [sku, quantity]
      properties:
        sku: {$ref: "#/components/schemas/Id"}
        name: {type: string}
        quantity: {type: integer, format: int64, minimum: 1}
        unit_amount: {$ref: "#/components/schemas/Amount"}
    Payment:
      type: object
      required: [order_id, payment_id, provider, amount, adjustment, currency, amount_refunded, has_refunds, disputed, reported, paid_at, received_at, outcome, resolution, flagged, trade, refund]
      properties:
        order_id: {$ref: "#/components/schemas/Id"}
        payment_id: {$ref: "#/components/schemas/Id"}
        provider: {type: [string, "null"]}
        amount: {$ref: "#/components/schemas/Amount", description: "What the buyer was charged."}
        adjustment: {type: integer, format: int64, description: "The provider's discounts, tax and shipping. The payment counts for `amount` minus this."}
        currency: {$ref: "#/components/schemas/Currency"}
        amount_refunded: {$ref: "#/components/schemas/Amount", description: "What the provider says has gone back, whoever asked for it."}
        has_refunds: {type: boolean, description: "True if any of it has gone back, even if the provider does not say how much."}
        disputed: {type: boolean, description: "True if the provider has said that the buyer disputes it."}
        reported:
          type: [object, "null"]
          description: What the shop reported, if the provider has said otherwise since.
          required: [amount, currency]
          properties:
            amount: {$ref: "#/components/schemas/Amount"}
            currency: {$ref: "#/components/schemas/Currency"}
        paid_at: {$ref: "#/components/schemas/Time"}
        received_at: {$ref: "#/components/schemas/Time"}
        outcome: {type: string, x-extensible-enum: [accepted, partial, late, duplicate, mismatch, refunded], description: "What it did when it was last judged: on arrival, at a reopen, or when its provider corrected it. `refunded` is money that went back, in whole or in part, before it had paid the order."}
        resolution: {type: [string, "null"], x-extensible-enum: [refunded, accepted, dismissed, null]}
        flagged: {type: boolean, description: "True while it waits for a resolution. A part is flagged only while its order is closed."}
        trade: {type: [string, "null"], description: "The reference of the trade that it came through."}
        refund:
          type: [object, "null"]
          description: Lapse's latest attempt to return it while it was flagged. The order's refunds have all the others.
          required: [id, status, reason, requested_at, finished_at]
          properties:
            id: {type: [string, "null"], description: "How the provider knows it: `metadata.lapse_refund`, `out_refund_no` or `out_request_no`. Null only in a record that an earlier release made of a refund at the provider."}
            status: {type: string, x-extensible-enum: [pending, succeeded, failed]}
            reason: {type: [string, "null"], description: Why it failed.}
            requested_at: {$ref: "#/components/schemas/Time"}
            finished_at: {$ref: "#/components/schemas/TimeOrNull", description: "Null while the money may still leave, which can be so for a failed refund too."}
      examples:
        - order_id: A-1001
          payment_id: pay_81
          provider: null
          amount: 12900
          adjustment: 0
          currency: CNY
          amount_refunded: 0
          has_refunds: false
          disputed: false
          reported: null
          paid_at: "2030-01-02T15:34:04.000Z"
          received_at: "2030-01-02T15:34:06.120Z"
          outcome: late
          resolution: null
          flagged: true
          trade: null
          refund: null
    UnmatchedPayment:
      type: object
      required: [provider, reference, payment_id, order_id, amount, currency, amount_refunded, has_refunds, disputed, paid_at, received_at]
      properties:
        provider: {type: string}
        reference: {$ref: "#/components/schemas/Id", description: "Register this as a trade to apply the payment."}
        payment_id: {$ref: "#/components/schemas/Id"}
        order_id: {type: [string, "null"], description: "The order whose id it gives as `client_reference_id`, `metadata.order_id` or `out_trade_no`."}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        amount_refunded: {$ref: "#/components/schemas/Amount", description: "What the provider says has gone back, whoever asked for it."}
        has_refunds: {type: boolean, description: "True if any of it has gone back, even if the provider does not say how much."}
        disputed: {type: boolean, description: "True if the provider has said that the buyer disputes it."}
        paid_at: {$ref: "#/components/schemas/TimeOrNull"}
        received_at: {$ref: "#/components/schemas/Time"}
    UnmatchedPaymentPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/UnmatchedPayment"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    UnknownTradePage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Trade"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    Trade:
      type: object
      required: [id, order_id, provider, reference, status, closing, trouble, expires_at, created_at, payment_id, last_answer, last_answer_at, method, capture, capturing]
      properties:
        id: {type: string, pattern: "^trd_", description: "Lapse's own."}
        order_id: {$ref: "#/components/schemas/Id"}
        provider: {type: string}
        reference: {$ref: "#/components/schemas/Id", description: "How the provider knows it. On a trade that Lapse opens, it is the `id` unless the provider names another."}
        status: {type: string, x-extensible-enum: [opening, open, processing, paid, closed], description: "`opening` is an attempt that no buyer has seen. `processing` is a payment under way: a debit, a voucher or an authorisation."}
        closing: {type: [string, "null"], x-extensible-enum: [repriced, requested, replaced, abandoned, forced, null], description: "Why it is being closed apart from its order. `forced` stays on a trade that was given up."}
        trouble: {type: [string, "null"], x-extensible-enum: [failing, unknown, null], description: "The last call failed, or the provider does not know the trade."}
        expires_at: {$ref: "#/components/schemas/TimeOrNull"}
        created_at: {$ref: "#/components/schemas/Time"}
        payment_id: {type: [string, "null"]}
        last_answer: {type: [string, "null"], description: "For people: what the provider last said, or why it said nothing."}
        last_answer_at: {$ref: "#/components/schemas/TimeOrNull"}
        method: {type: [string, "null"], description: Set if Lapse has opened the trade.}
        amount: {$ref: "#/components/schemas/Amount", description: What Lapse opened it for. Absent on a trade that the shop has registered.}
        capture: {type: boolean, description: Money moves only when Lapse captures it.}
        capturing: {type: boolean, description: "Lapse has committed to the capture, and has no definite answer yet."}
        action: {$ref: "#/components/schemas/Action", description: Only in the reply to a request that opens the trade.}

    Action:
      type: object
      description: How the buyer gets to pay. Whoever has it can pay the trade, so keep it out of logs.
      required: [type]
      properties:
        type: {type: string, x-extensible-enum: [redirect, qr, sdk]}
        url: {type: string, description: "With `redirect`: where to send the buyer."}
        text: {type: string, description: "With `qr`: what the code holds."}
        image: {type: string, description: "With `qr`: that code as a PNG, in a data URL."}
        params:
          type: object
          additionalProperties: {type: string}
          description: "With `sdk`: Stripe's `client_secret`, WeChat Pay's signed fields, or Alipay's `order_string`."

    BuyerTrade:
      type: object
      description: All that a buyer may see of a trade.
      required: [id, provider, reference, method, status, amount, expires_at, action]
      properties:
        id: {type: string, pattern: "^trd_"}
        provider: {type: string}
        reference: {$ref: "#/components/schemas/Id"}
        method: {type: string}
        status: {type: string, x-extensible-enum: [open]}
        amount: {$ref: "#/components/schemas/Amount"}
        expires_at: {$ref: "#/components/schemas/TimeOrNull"}
        action: {$ref: "#/components/schemas/Action"}
    TradePage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, maxItems: 20, items: {$ref: "#/components/schemas/Trade"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    EventType:
      type: string
      x-extensible-enum: &eventTypes [order.created, order.updated, order.paid, order.closed, order.deadline_changed, order.reopened, order.confirmed, order.held, order.reminder, order.timer, payment.received, payment.flagged, payment.resolved, payment.disputed, trade.processing, trade.failed, trade.closed, refund.requested, refund.succeeded, refund.failed]
    Event:
      type: object
      description: Its `type` says which parts of `data` are sure to be there.
      required: [id, type, timestamp, actor, actor_name, data]
      properties:
        id: {type: string, pattern: "^evt_"}
        type: {$ref: "#/components/schemas/EventType"}
        timestamp: {$ref: "#/components/schemas/Time"}
        actor: {type: string, x-extensible-enum: [api, admin, buyer, checker, import, provider]}
        actor_name: {$ref: "#/components/schemas/ActorName"}
        data:
          type: object
          required: [order]
          properties:
            order: {$ref: "#/components/schemas/Order", description: The order as it was just after the change.}
            previous_status: {$ref: "#/components/schemas/Status"}
            note: {$ref: "#/components/schemas/Note"}
            payment: {$ref: "#/components/schemas/Payment"}
            refund: {$ref: "#/components/schemas/Refund"}
            check: {type: string, x-extensible-enum: [unpaid, paid, wait, unclear], description: "The verdict of the payment check that led to this. It is `paid` too if Lapse found the payment by asking its provider."}
            trade: {$ref: "#/components/schemas/TradeKey"}
            reminder: {$ref: "#/components/schemas/Reminder"}
            timer: {$ref: "#/components/schemas/FiredTimer"}
      oneOf:
        - $ref: "#/components/schemas/OrderEvent"
        - $ref: "#/components/schemas/ReminderEvent"
        - $ref: "#/components/schemas/TimerEvent"
        - $ref: "#/components/schemas/PaymentEvent"
        - $ref: "#/components/schemas/RefundEvent"
        - $ref: "#/components/schemas/TradeEvent"
        - $ref: "#/components/schemas/UnknownEvent"
      discriminator:
        propertyName: type
        mapping:
          order.created: "#/components/schemas/OrderEvent"
          order.updated: "#/components/schemas/OrderEvent"
          order.paid: "#/components/schemas/OrderEvent"
          order.closed: "#/components/schemas/OrderEvent"
          order.deadline_changed: "#/components/schemas/OrderEvent"
          order.reopened: "#/components/schemas/OrderEvent"
          order.confirmed: "#/components/schemas/OrderEvent"
          order.held: "#/components/schemas/OrderEvent"
          order.reminder: "#/components/schemas/ReminderEvent"
          order.timer: "#/components/schemas/TimerEvent"
          payment.received: "#/components/schemas/PaymentEvent"
          payment.flagged: "#/components/schemas/PaymentEvent"
          payment.resolved: "#/components/schemas/PaymentEvent"
          refund.requested: "#/components/schemas/PaymentEvent"
          payment.disputed: "#/components/schemas/PaymentEvent"
          refund.succeeded: "#/components/schemas/RefundEvent"
          refund.failed: "#/components/schemas/PaymentEvent"
          trade.processing: "#/components/schemas/TradeEvent"
          trade.failed: "#/components/schemas/TradeEvent"
          trade.closed: "#/components/schemas/TradeEvent"
          unknown: "#/components/schemas/UnknownEvent"
    OrderEvent:
      type: object
      required: [type]
      properties:
        type: {type: string, enum: [order.created, order.updated, order.paid, order.closed, order.deadline_changed, order.reopened, order.confirmed, order.held]}
    ReminderEvent:
      type: object
      required: [type, data]
      properties:
        type: {type: string, enum: [order.reminder]}
        data:
          required: [reminder]
          properties:
            reminder: {$ref: "#/components/schemas/Reminder"}
    TimerEvent:
      type: object
      required: [type, data]
      properties:
        type: {type: string, enum: [order.timer]}
        data:
          required: [timer]
          properties:
            timer: {$ref: "#/components/schemas/FiredTimer"}
    PaymentEvent:
      type: object
      required: [type, data]
      properties:
        type: {type: string, enum: [payment.received, payment.flagged, payment.resolved, payment.disputed, refund.requested, refund.failed]}
        data:
          required: [payment]
          properties:
            payment: {$ref: "#/components/schemas/Payment"}
    RefundEvent:
      type: object
      required: [type, data]
      properties:
        type: {type: string, enum: [refund.succeeded]}
        data:
          required: [payment, refund]
          properties:
            payment: {$ref: "#/components/schemas/Payment"}
            refund: {$ref: "#/components/schemas/Refund"}
    TradeEvent:
      type: object
      required: [type, data]
      properties:
        type: {type: string, enum: [trade.processing, trade.failed, trade.closed]}
        data:
          required: [trade]
          properties:
            trade: {$ref: "#/components/schemas/TradeKey"}
    UnknownEvent:
      type: object
      description: An event of a type that a later release has added. Follow its order, or ignore it.
      required: [type]
      properties:
        type: {type: string, not: {enum: *eventTypes}}
    TradeKey:
      type: object
      required: [provider, reference]
      properties:
        id: {type: string, description: "Absent in events from before trades had ids."}
        provider: {type: string}
        reference: {$ref: "#/components/schemas/Id"}
    Reminder:
      type: object
      required: [before]
      properties:
        before: {$ref: "#/components/schemas/Duration", description: "As it was spelt in `remind_before`."}
    FiredTimer:
      type: object
      required: [name, payload]
      properties:
        name: {$ref: "#/components/schemas/Id"}
        payload: {$ref: "#/components/schemas/Payload"}
    OrderPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Order"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    Refund:
      type: object
      required: [id, order_id, payment_id, provider, reference, source, amount, currency, reason, failure_reason, status, requested_at, finished_at]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        order_id: {$ref: "#/components/schemas/Id"}
        payment_id: {$ref: "#/components/schemas/Id"}
        provider: {type: [string, "null"]}
        reference: {type: [string, "null"], description: "How the provider knows it. For Lapse's own, that is `metadata.lapse_refund`, `custom_id`, `out_refund_no` or `out_request_no`."}
        source: {type: string, x-extensible-enum: [lapse, provider, person], description: "`provider` was made there, and not through Lapse. `person` is a payment that was resolved as refunded, and of which no provider gives the sum."}
        amount: {$ref: "#/components/schemas/Amount"}
        currency: {$ref: "#/components/schemas/Currency"}
        reason: {type: [string, "null"], description: Why it was asked for.}
        failure_reason: {type: [string, "null"]}
        status: {type: string, x-extensible-enum: [pending, succeeded, failed], description: "A provider can undo a refund weeks later, which makes it `failed`."}
        requested_at: {$ref: "#/components/schemas/Time"}
        finished_at: {$ref: "#/components/schemas/TimeOrNull", description: "Null while the money may still leave, which can be so for a failed refund too."}
    RefundPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Refund"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    Movement:
      type: object
      required: [at, type, amount, currency, provider, payment_id, order_id, refund_id]
      properties:
        at: {$ref: "#/components/schemas/Time", description: "A payment's `paid_at`, or when a refund succeeded or was undone."}
        type: {type: string, x-extensible-enum: [payment, refund]}
        amount: {type: integer, format: int64, description: "In minor units. A refund is negative. If it is undone, a second row is positive."}
        currency: {$ref: "#/components/schemas/Currency"}
        provider: {type: [string, "null"]}
        payment_id: {$ref: "#/components/schemas/Id"}
        order_id: {$ref: "#/components/schemas/Id"}
        refund_id: {type: [string, "null"]}
    LedgerPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Movement"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    PaymentPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Payment"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    EventPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Event"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    FeedPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Event"}}
        next: {type: string, minLength: 1, description: "Pass it as `after`. Never null, as the feed has no end."}
    Payload:
      description: Any JSON value of the shop's own, up to 8 KiB when compacted. Numbers are kept exact.
    SetTimer:
      type: object
      additionalProperties: false
      oneOf:
        - required: [after]
        - required: [at]
      properties:
        after: {$ref: "#/components/schemas/Duration", description: From now.}
        at: {$ref: "#/components/schemas/TimeInput"}
        only_if: {$ref: "#/components/schemas/Status", description: Fire only if the order has this status when the time comes.}
        payload: {$ref: "#/components/schemas/Payload"}
      examples:
        - {after: 7d, only_if: paid, payload: {action: confirm_receipt}}
    Timer:
      type: object
      required: [order_id, name, status, at, only_if, payload, finished_at]
      properties:
        order_id: {$ref: "#/components/schemas/Id"}
        name: {$ref: "#/components/schemas/Id"}
        status: {type: string, x-extensible-enum: [scheduled, fired, skipped]}
        at: {$ref: "#/components/schemas/Time"}
        only_if: {type: [string, "null"], enum: [pending, paid, closed, null]}
        payload: {$ref: "#/components/schemas/Payload"}
        finished_at: {$ref: "#/components/schemas/TimeOrNull", description: When it fired or was skipped.}
    TimerPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, maxItems: 50, items: {$ref: "#/components/schemas/Timer"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    Units: {type: integer, format: int64, minimum: 0, maximum: 1000000000000}
    SetStock:
      type: object
      additionalProperties: false
      required: [total]
      properties:
        total: {$ref: "#/components/schemas/Units", description: "All the units that Lapse was ever given to sell, those already sold included."}
        per_customer: {$ref: "#/components/schemas/Units", description: "The most units that one customer may have, pending and paid. 0 is no limit. Unchanged if absent."}
        revision: {$ref: "#/components/schemas/Count", description: "Your own number for this total. One below the stored one is 409 `stale_revision`. Unchanged if absent."}
      examples:
        - {total: 500, per_customer: 2}
    SetManyStock:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items:
          type: array
          maxItems: 1000
          items: {$ref: "#/components/schemas/StockChange"}
      examples:
        - items: [{sku: tea-250, total: 500}, {sku: cup, total: 80}]
    StockChange:
      type: object
      additionalProperties: false
      required: [sku, total]
      description: The fields of `SetStock`, for one item.
      properties:
        sku: {$ref: "#/components/schemas/IdInput"}
        total: {$ref: "#/components/schemas/Units"}
        per_customer: {$ref: "#/components/schemas/Units"}
        revision: {$ref: "#/components/schemas/Count"}
    Stock:
      type: object
      required: [sku, total, reserved, sold, available, timed_out, resold, per_customer, revision]
      properties:
        sku: {$ref: "#/components/schemas/Id"}
        total: {$ref: "#/components/schemas/Units"}
        reserved: {$ref: "#/components/schemas/Count", description: The units of pending orders.}
        sold: {$ref: "#/components/schemas/Count", description: The units of paid orders.}
        available: {type: integer, format: int64, description: "`total` less `reserved` and `sold`. It can be negative after a lower `total`."}
        timed_out: {$ref: "#/components/schemas/Count", description: The units of orders that timed out.}
        resold: {$ref: "#/components/schemas/Count", description: "The sales that `total` would not have covered if those orders had kept their units."}
        per_customer: {$ref: "#/components/schemas/Units", description: 0 is no limit.}
        revision: {$ref: "#/components/schemas/Count"}
    StockPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Stock"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    StockTotals:
      type: object
      required: [items, sold_out, reserved]
      properties:
        items: {$ref: "#/components/schemas/Count"}
        sold_out: {$ref: "#/components/schemas/Count", description: Items of which nothing is available.}
        reserved: {$ref: "#/components/schemas/Count", description: "Units, over all items."}
    Shortage:
      type: object
      required: [sku, available]
      properties:
        sku: {$ref: "#/components/schemas/Id"}
        available: {type: integer, format: int64, description: Besides any that the order has already.}
    ReachedLimit:
      type: object
      required: [name, limit, sku, lifts_at]
      properties:
        name: {type: string, x-extensible-enum: [per_customer, pending_per_customer, timeouts_per_customer]}
        limit: {$ref: "#/components/schemas/Count"}
        sku: {type: [string, "null"], description: "The item, for `per_customer`."}
        lifts_at: {$ref: "#/components/schemas/TimeOrNull", description: When the limit lifts if nobody acts. Null if time alone will not lift it.}
    Checkout:
      type: object
      description: All that a buyer may see of an order.
      required: [id, status, close_reason, payable, processing, amount, amount_paid, currency, decimals, expires_at, confirmed_at, server_time, remaining_ms]
      properties:
        id: {$ref: "#/components/schemas/Id"}
        status: {$ref: "#/components/schemas/Status"}
        close_reason: {type: [string, "null"], x-extensible-enum: [timeout, cancelled, null]}
        payable: {type: boolean, description: "Pending, either before `expires_at` or confirmed, and with no payment that is under way or waits for a person."}
        processing: {type: boolean, description: "A payment is under way, such as a bank debit."}
        amount: {$ref: "#/components/schemas/Amount"}
        amount_paid: {$ref: "#/components/schemas/Count"}
        currency: {$ref: "#/components/schemas/Currency"}
        decimals: {type: integer, minimum: 0, description: How many digits of an amount are minor units.}
        expires_at: {$ref: "#/components/schemas/Time"}
        confirmed_at: {$ref: "#/components/schemas/TimeOrNull", description: "If set, there is no countdown to show, and the buyer cannot cancel."}
        server_time: {$ref: "#/components/schemas/Time"}
        remaining_ms: {$ref: "#/components/schemas/Count", description: "From `server_time` to `expires_at`, or 0 if the order is not payable or is confirmed."}
    ForBuyer:
      description: A problem on a checkout route shows no payment, and of the order only the buyer's view.
      not: {required: [payment]}
      properties:
        order: {$ref: "#/components/schemas/Checkout"}
    DeliveryStatus:
      type: string
      x-extensible-enum: [pending, delivered, failed, skipped]
      description: "`failed` is out of retries. `skipped` is a reminder that was out of date before it could be sent."
    Delivery:
      type: object
      required: [event_id, endpoint, event_type, order_id, status, created_at, next_attempt_at, attempts]
      properties:
        event_id: {type: string, pattern: "^evt_"}
        endpoint: {$ref: "#/components/schemas/EndpointName"}
        event_type: {$ref: "#/components/schemas/EventType"}
        order_id: {$ref: "#/components/schemas/Id"}
        status: {$ref: "#/components/schemas/DeliveryStatus"}
        created_at: {$ref: "#/components/schemas/Time"}
        next_attempt_at: {$ref: "#/components/schemas/TimeOrNull"}
        attempts:
          type: array
          description: The latest ones, oldest first.
          items:
            type: object
            required: [at, status, error, duration_ms]
            properties:
              at: {$ref: "#/components/schemas/Time"}
              status: {type: [integer, "null"], description: "The receiver's HTTP status, or null if it gave none."}
              error: {type: string, description: Empty on success. It may quote the start of the receiver's reply.}
              duration_ms: {$ref: "#/components/schemas/Count"}
    DeliveryPage:
      type: object
      required: [data, next]
      properties:
        data: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
        next: {$ref: "#/components/schemas/NextCursor"}
    Replay:
      type: object
      additionalProperties: false
      properties:
        endpoint: {$ref: "#/components/schemas/EndpointName", description: "All of them if absent."}
      examples:
        - {endpoint: default}
    EndpointTest:
      type: object
      required: [endpoint, delivered, at, status, error, duration_ms, body]
      properties:
        endpoint: {$ref: "#/components/schemas/EndpointName"}
        delivered: {type: boolean, description: Whether the receiver answered with a 2xx.}
        at: {$ref: "#/components/schemas/Time"}
        status: {type: [integer, "null"], description: "The receiver's HTTP status, or null if it gave none."}
        error: {type: string, description: Empty on success.}
        duration_ms: {$ref: "#/components/schemas/Count"}
        body: {type: string, description: "The first 200 bytes of the receiver's answer, on one line."}
    TestEvent:
      type: object
      required: [id, type, timestamp, actor, actor_name, data]
      properties:
        id: {type: string, pattern: "^test_"}
        type: {type: string, enum: [test]}
        timestamp: {$ref: "#/components/schemas/Time"}
        actor: {type: string, x-extensible-enum: [admin]}
        actor_name: {$ref: "#/components/schemas/ActorName"}
        data: {type: object, properties: {}}
    Replayed:
      type: object
      required: [replayed]
      properties:
        replayed: {$ref: "#/components/schemas/Count"}
    PaymentCheck:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [order.closing]}
        timestamp: {$ref: "#/components/schemas/Time"}
        data:
          type: object
          required: [order, trigger]
          properties:
            order: {$ref: "#/components/schemas/Order"}
            trigger: {type: string, x-extensible-enum: [timeout, buyer_cancel]}
    BatchPaymentCheck:
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [orders.closing]}
        timestamp: {$ref: "#/components/schemas/Time"}
        data:
          type: object
          required: [orders, trigger]
          properties:
            orders: {type: array, minItems: 1, maxItems: 500, items: {$ref: "#/components/schemas/Order"}}
            trigger: {type: string, x-extensible-enum: [timeout, buyer_cancel]}
    BatchCheckAnswer:
      type: object
      required: [results]
      properties:
        results:
          type: array
          description: One for each order, in any sequence. An order that is missing is held.
          items:
            allOf:
              - type: object
                required: [id]
                properties:
                  id: {$ref: "#/components/schemas/IdInput", description: The order's id.}
              - $ref: "#/components/schemas/CheckAnswer"
      examples:
        - {results: [{id: A-1, status: unpaid}, {id: A-2, status: paid, payment_id: pay_81}]}
    CheckAnswer:
      description: Other fields are ignored.
      oneOf:
        - type: object
          description: The order is unpaid and can no longer be paid. Lapse closes it.
          required: [status]
          properties:
            status: {const: unpaid}
        - type: object
          description: Counts as a call to pay. If that leaves the order pending, Lapse holds it.
          required: [status, payment_id]
          properties:
            status: {const: paid}
            payment_id: {$ref: "#/components/schemas/IdInput", description: The same id that the shop reports through pay.}
            provider: {description: "A label, as on pay. One that is not an id is ignored."}
            amount: {$ref: "#/components/schemas/AmountInput"}
            currency: {$ref: "#/components/schemas/CurrencyInput"}
            paid_at: {$ref: "#/components/schemas/TimeInput"}
        - type: object
          description: A payment is under way. Lapse holds the order and asks again.
          required: [status]
          properties:
            status: {const: wait}
            retry_after: {$ref: "#/components/schemas/Duration", description: When to ask again. The usual backoff if absent.}
      examples:
        - {status: unpaid}
        - {status: paid, payment_id: pay_81, amount: 12900, currency: CNY}
        - {status: wait, retry_after: 30s}
    OrderSum:
      type: object
      required: [orders, amount]
      properties:
        orders: {type: integer, minimum: 0}
        amount: {type: integer, minimum: 0, description: "The orders' amounts, in minor units. It can pass 2^53."}
    MoneySum:
      type: integer
      description: "Of the payments of all these orders, in minor units of their own currency. `kept` is `charged` less `refunded`. It can pass 2^53."
    Report:
      type: object
      required: [from, to, timezone, cut_by_retention, days, totals, time_to_pay, other_timeouts, assumption]
      properties:
        from: {type: string, format: date}
        to: {type: string, format: date}
        timezone: {type: string}
        cut_by_retention: {type: boolean, description: "Retention may have deleted orders of these days, which are then missing."}
        days: {type: array, items: {$ref: "#/components/schemas/ReportDay"}, description: "One for each day and currency that has orders."}
        totals: {type: array, items: {$ref: "#/components/schemas/ReportTotal"}, description: "One for each currency and policy."}
        time_to_pay: {type: array, items: {$ref: "#/components/schemas/TimeToPay"}, description: "A histogram for each currency, in rising order."}
        other_timeouts: {type: array, items: {$ref: "#/components/schemas/OtherTimeout"}, description: "From 30 seconds to 30 days, for each currency."}
        assumption: {type: string, description: "What `other_timeouts` rests on, for people."}
        items: {type: array, items: {$ref: "#/components/schemas/Stock"}, description: "The item that `sku` names, or else the ten with the most units timed out. They count since their tracking began, whatever the days. Absent if there are none."}
    ReportDay:
      type: object
      required: [date, currency, created, paid, timed_out, cancelled, pending, charged, refunded, kept]
      properties:
        date: {type: string, format: date}
        currency: {$ref: "#/components/schemas/Currency"}
        created: {$ref: "#/components/schemas/OrderSum"}
        paid: {$ref: "#/components/schemas/OrderSum"}
        timed_out: {$ref: "#/components/schemas/OrderSum"}
        cancelled: {$ref: "#/components/schemas/OrderSum"}
        pending: {$ref: "#/components/schemas/OrderSum"}
        charged: {$ref: "#/components/schemas/MoneySum"}
        refunded: {$ref: "#/components/schemas/MoneySum"}
        kept: {$ref: "#/components/schemas/MoneySum"}
    ReportTotal:
      type: object
      required: [currency, policy, created, paid, timed_out, cancelled, pending, charged, refunded, kept, found_paid, paid_after_reminder]
      properties:
        currency: {$ref: "#/components/schemas/Currency"}
        policy: {type: [string, "null"]}
        created: {$ref: "#/components/schemas/OrderSum"}
        paid: {$ref: "#/components/schemas/OrderSum"}
        timed_out: {$ref: "#/components/schemas/OrderSum"}
        cancelled: {$ref: "#/components/schemas/OrderSum"}
        pending: {$ref: "#/components/schemas/OrderSum"}
        charged: {$ref: "#/components/schemas/MoneySum"}
        refunded: {$ref: "#/components/schemas/MoneySum"}
        kept: {$ref: "#/components/schemas/MoneySum"}
        found_paid: {$ref: "#/components/schemas/OrderSum", description: "Paid orders whose payment Lapse found by asking the shop or a provider."}
        paid_after_reminder: {$ref: "#/components/schemas/OrderSum"}
    TimeToPay:
      type: object
      required: [currency, within_ms, paid, late]
      properties:
        currency: {$ref: "#/components/schemas/Currency"}
        within_ms: {type: [integer, "null"], description: "From the creation. The item before has the shorter times. Null is any longer time."}
        paid: {$ref: "#/components/schemas/OrderSum", description: "By `paid_at`. Confirmed orders are left out."}
        late: {$ref: "#/components/schemas/OrderSum", description: "Orders that timed out, by when their full payment reached Lapse."}
    OtherTimeout:
      type: object
      description: What would have been different if every order had had this timeout, and no grace.
      required: [currency, timeout_ms, lost, kept, stock_hours_freed]
      properties:
        currency: {$ref: "#/components/schemas/Currency"}
        timeout_ms: {type: integer}
        lost: {$ref: "#/components/schemas/OrderSum", description: "Paid orders that would have timed out."}
        kept: {$ref: "#/components/schemas/OrderSum", description: "Late payments that would have been in time."}
        stock_hours_freed: {type: number, description: "An hour for each order that would have kept its stock an hour less. Negative for more."}
    ServiceStatus:
      type: object
      required: [pending, confirmed, overdue, held, held_processing, flagged_payments, unmatched_payments, oldest_overdue_ms, backlog_remaining_ms, catching_up, catch_up_until, payment_check, webhooks, paused, pause_reason, queue, closed_by, endpoints, providers, last_checker_run, last_sweep_run, server_time]
      properties:
        pending: {$ref: "#/components/schemas/Count"}
        confirmed: {$ref: "#/components/schemas/Count", description: "Those of the pending that never time out."}
        overdue: {$ref: "#/components/schemas/Count", description: "Pending, past `closes_at`, and neither held nor confirmed."}
        held: {$ref: "#/components/schemas/Count"}
        held_processing: {$ref: "#/components/schemas/Count", description: "Those of the held that only wait for a payment under way."}
        unmatched_payments: {$ref: "#/components/schemas/Count", description: "Those that name an order."}
        flagged_payments: {$ref: "#/components/schemas/Count", description: Payments that wait for a resolution.}
        oldest_overdue_ms: {$ref: "#/components/schemas/Count", description: "How long the oldest overdue order is past `closes_at`, less its wait in a catch-up, or 0. The figure to alert on."}
        backlog_remaining_ms:
          type: [integer, "null"]
          format: int64
          minimum: 0
          description: |
            How long the orders that are overdue now will take, at the recent pace of all instances. It is 0 if there
            are none, and null if they are not moving, as in a pause.
        catch_up_until: {$ref: "#/components/schemas/TimeOrNull", description: "Set after an outage, while orders from before it wait for retried pay calls."}
        catching_up: {$ref: "#/components/schemas/Count", description: "Orders past `closes_at` that wait until then. They are not overdue."}
        pause_reason: {type: [string, "null"], x-extensible-enum: [restored_backup, null], description: "Null unless Lapse itself has paused closing."}
        payment_check: {type: boolean, description: Whether this instance asks the shop before a close.}
        webhooks: {type: boolean, description: Whether this instance posts events.}
        paused: {type: boolean}
        queue:
          type: object
          required: [backend, reachable, size]
          properties:
            backend: {type: string, examples: [redis, embedded]}
            reachable: {type: boolean}
            size: {type: [integer, "null"], format: int64, minimum: 0, description: Null while the queue is unreachable.}
        closed_by:
          type: object
          description: Orders that this instance has timed out since it started. A growing `sweep` means that the queue is missing work.
          required: [queue, sweep]
          properties:
            queue: {$ref: "#/components/schemas/Count"}
            sweep: {$ref: "#/components/schemas/Count"}
        endpoints:
          type: array
          description: Each endpoint's webhooks, for all instances.
          items:
            type: object
            required: [name, configured, backlog, oldest_backlog_ms, failed]
            properties:
              name: {$ref: "#/components/schemas/EndpointName"}
              configured: {type: boolean, description: "False if this instance no longer has it, but its webhooks are still stored."}
              backlog: {$ref: "#/components/schemas/Count", description: Not yet delivered or given up on.}
              oldest_backlog_ms: {$ref: "#/components/schemas/Count", description: "The age of the oldest of those, or 0."}
              failed: {$ref: "#/components/schemas/Count", description: Out of retries until they are replayed.}
        providers:
          type: array
          description: The payment providers. From `state` on, the fields are this instance's, since it started.
          items:
            type: object
            required: [name, type, backlog, retrying, oldest_due_ms, unknown_trades, state, last_success_at, last_error, last_error_at, calls, notices]
            properties:
              name: {type: string}
              type: {type: [string, "null"]}
              backlog: {$ref: "#/components/schemas/Count", description: "Trades whose call is due, or has failed."}
              retrying: {$ref: "#/components/schemas/Count", description: "Those of the backlog that wait to be tried again."}
              oldest_due_ms: {$ref: "#/components/schemas/Count", description: "How long the first call that is due has waited for its turn, or 0."}
              unknown_trades: {$ref: "#/components/schemas/Count", description: "Trades that it does not know."}
              state: {type: string, x-extensible-enum: [untried, ok, failing, rate_limited, wrong_credentials, not_configured], description: How the last call went.}
              last_success_at: {$ref: "#/components/schemas/TimeOrNull"}
              last_error: {type: [string, "null"]}
              last_error_at: {$ref: "#/components/schemas/TimeOrNull"}
              calls: {type: object, additionalProperties: {$ref: "#/components/schemas/Count"}, description: "By `ok`, `failing`, `rate_limited` and `wrong_credentials`."}
              notices: {type: object, additionalProperties: {$ref: "#/components/schemas/Count"}, description: "By `applied`, `unknown_trade`, `ignored` and `refused`."}
        stock: {$ref: "#/components/schemas/StockTotals", description: Absent if no item is tracked.}
        last_checker_run: {$ref: "#/components/schemas/TimeOrNull"}
        last_sweep_run: {$ref: "#/components/schemas/TimeOrNull"}
        server_time: {$ref: "#/components/schemas/Time"}
    PauseState:
      type: object
      required: [paused]
      properties:
        paused: {type: boolean}
    Extended:
      type: object
      required: [extended]
      properties:
        extended: {$ref: "#/components/schemas/Count"}
    ImportReport:
      type: object
      required: [dry_run, created, unchanged, failed, with_new_trades, due_now, default_timeout, warnings, doubts, errors]
      properties:
        dry_run: {type: boolean}
        created: {type: integer, minimum: 0}
        unchanged: {type: integer, minimum: 0, description: "Rows whose orders were already here."}
        failed: {type: integer, minimum: 0, description: "All errors, listed or not."}
        with_new_trades: {type: integer, minimum: 0, description: "Orders that got a trade, whether they count as created or as unchanged."}
        due_now: {type: integer, minimum: 0, description: "Created orders whose time is up, and so close at once."}
        default_timeout: {type: integer, minimum: 0, description: "Created orders whose rows gave no deadline."}
        warnings: {type: array, items: {type: string}, description: "The doubts in words, each with the line that shows it."}
        doubts:
          type: array
          description: Reasons to distrust even the rows that passed. With any, an import needs `force`.
          items: {type: string, x-extensible-enum: [major_amounts, repeated_ids, rounded_ids]}
        errors:
          type: array
          maxItems: 1000
          items:
            type: object
            required: [line, message]
            properties:
              line: {type: integer, minimum: 1, description: "The line of the file on which the row starts."}
              message: {type: string}
    Erase:
      type: object
      description: Give one of the two fields.
      additionalProperties: false
      properties:
        customer_id: {$ref: "#/components/schemas/IdInput"}
        order_id: {$ref: "#/components/schemas/IdInput"}
      examples:
        - {customer_id: u42}
    Erased:
      type: object
      required: [erased]
      properties:
        erased: {$ref: "#/components/schemas/Count"}
    Advance:
      type: object
      additionalProperties: false
      required: [by]
      properties:
        by: {$ref: "#/components/schemas/Duration"}
      examples:
        - {by: 30m}
    Advanced:
      type: object
      required: [server_time]
      properties:
        server_time: {$ref: "#/components/schemas/Time"}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok]}
    Index:
      type: object
      required: [name, openapi]
      properties:
        name: {type: string}
        openapi: {type: string, description: This document's path.}
    Problem:
      type: object
      description: An RFC 9457 problem. Programs should act on `code`; `detail` is for people and may change.
      required: [type, title, status, code, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer, minimum: 400, maximum: 599}
        code:
          type: string
          x-extensible-enum:
            - malformed_json
            - unreadable_body
            - unauthorized
            - forbidden
            - route_not_found
            - order_not_found
            - payment_not_found
            - trade_not_found
            - delivery_not_found
            - endpoint_not_found
            - provider_not_found
            - checkout_not_found
            - method_not_allowed
            - order_exists
            - order_pending
            - order_closed
            - already_paid
            - amount_mismatch
            - amount_below_paid
            - balance_remains
            - payment_conflict
            - payment_disputed
            - order_confirmed
            - order_held
            - partly_paid
            - trade_paid
            - endpoint_in_use
            - version_conflict
            - payment_not_flagged
            - already_resolved
            - too_many_timers
            - too_many_trades
            - trade_taken
            - not_payable
            - provider_refused
            - provider_unavailable
            - refund_pending
            - refund_too_large
            - refund_conflict
            - too_many_refunds
            - already_refunded
            - not_refundable
            - too_many_requests
            - out_of_stock
            - limit_reached
            - stock_not_found
            - stock_reserved
            - stale_revision
            - cursor_expired
            - body_too_large
            - invalid_request
            - internal_error
            - unavailable
            - payment_unconfirmed
            - too_many_streams
        detail: {type: string}
        errors:
          type: array
          minItems: 1
          maxItems: 20
          items:
            type: object
            required: [field, message]
            properties:
              field: {type: string, examples: ["items[2].sku"]}
              message: {type: string}
        order:
          oneOf:
            - $ref: "#/components/schemas/Order"
            - $ref: "#/components/schemas/Checkout"
        payment: {$ref: "#/components/schemas/Payment"}
        items: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Shortage"}}
        limit: {$ref: "#/components/schemas/ReachedLimit"}
