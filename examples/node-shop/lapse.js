// All that this shop has to do with Lapse. It has no Stripe webhook, no expiry job and no refund code.
import {Lapse, webhookHandler} from "lapse-client";
import {toNodeHandler} from "lapse-client/node";

import {follow} from "./stock.js";

const url = process.env.LAPSE_URL ?? "http://127.0.0.1:8080";
const lapse = new Lapse({url, key: process.env.LAPSE_KEY});

/**
 * Starts the time to pay. Show the session to the buyer only after this has succeeded.
 * @param {{id: string, amount: number, currency: string}} order
 * @param {string} sessionId the id of the order's Stripe Checkout Session
 * @returns {Promise<string>} HTML for the buyer's page
 */
export async function startCountdown(order, sessionId) {
  const trades = [{provider: "stripe", reference: sessionId}];
  const {checkout_token} = await lapse.createOrder({...order, timeout: "15m", trades});
  return `<script src="${url}/v1/checkout/countdown.js"></script>
    <lapse-countdown token="${checkout_token}"></lapse-countdown>`;
}

export const onWebhook = toNodeHandler(webhookHandler(process.env.WEBHOOK_SECRET, event => {
  const {id, status, version} = event.data.order;
  follow(id, status, version);
}));
