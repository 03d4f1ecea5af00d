// A shop that sells tea through Stripe Checkout. See README.md.
import {createServer} from "node:http";
import Stripe from "stripe";

import {onWebhook, startCountdown} from "./lapse.js";
import {follow, inStock, orders} from "./stock.js";

const price = {amount: 1290, currency: "EUR"};
const port = Number(process.env.PORT ?? 3000);
const api = new URL(process.env.STRIPE_URL ?? "https://api.stripe.com");
const stripe = new Stripe(process.env.STRIPE_KEY ?? "", {host: api.hostname, port: api.port || 443, protocol: api.protocol === "http:" ? "http" : "https"});

/**
 * Reserves a tin, and returns the path of the order's page.
 * @param {string} shopUrl
 */
async function buy(shopUrl) {
  const id = crypto.randomUUID(), path = `/orders/${id}`;
  const order = {status: "pending", version: 0, shipped: false, payUrl: "", countdown: ""};
  orders.set(id, order);
  try {
    const session = await stripe.checkout.sessions.create({
      mode: "payment", client_reference_id: id, success_url: shopUrl + path, cancel_url: shopUrl + path,
      line_items: [{quantity: 1, price_data: {currency: price.currency, unit_amount: price.amount, product_data: {name: "Green tea"}}}],
    });
    order.countdown = await startCountdown({id, ...price}, session.id);
    order.payUrl = session.url ?? "";
  } catch (error) {
    follow(id, "closed", Infinity); // The buyer never saw the session, so nobody can pay it.
    throw error;
  }
  return path;
}

/**
 * @param {import("node:http").IncomingMessage} request
 * @param {import("node:http").ServerResponse} response
 */
async function route(request, response) {
  /** @type {(status: number, body: string) => void} */
  const page = (status, body) => void response.writeHead(status, {"content-type": "text/html; charset=utf-8"}).end(`<!doctype html>
    <html lang="en"><title>Tea</title><style>lapse-countdown:not([state=counting]) ~ #pay { display: none }</style>${body}`);
  const call = `${request.method} ${request.url}`, order = orders.get(call.replace("GET /orders/", ""));

  if (call === "POST /webhooks") return onWebhook(request, response);
  if (call === "GET /") return page(200, `<p>${inStock()} in stock</p><form method="post" action="/buy"><button>Buy a tin</button></form>`);
  if (call === "POST /buy" && inStock() <= 0) return page(409, "Sold out.");
  if (call === "POST /buy") return void response.writeHead(303, {location: await buy(`http://127.0.0.1:${request.socket.localPort}`)}).end();
  if (order) return page(200, `${order.countdown}<a id="pay" href="${order.payUrl}">Pay</a><p><a href="/">Back to the shop</a></p>`);
  page(404, "There is no such page.");
}

createServer((request, response) => {
  route(request, response).catch(error => {
    console.error(error);
    response.writeHead(502).end("The order could not be placed. Try again.");
  });
}).listen(port, "127.0.0.1", () => console.log(`The shop is at http://127.0.0.1:${port}/`));
