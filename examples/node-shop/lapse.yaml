providers:
  stripe:
    type: stripe
    api_key: ${STRIPE_KEY}
    webhook_secrets: ["${STRIPE_WHSEC}"]
    auto_refund: [late, duplicate]
endpoints:
  shop:
    url: http://127.0.0.1:3000/webhooks
    secrets: ["${WEBHOOK_SECRET}"]
