import {send, type Call, type Options} from "./transport.js";
import type {LapseEvent, LedgerFilter, Order, OrderFilter, Payment, Schemas} from "./types.js";

export interface FeedOptions {
  /** The `next` of the last page that was handled. Without it, the feed starts at its oldest event. */
  after?: string | undefined;
  types?: LapseEvent["type"][];
  /** Waits for new events until the signal aborts, also while Lapse is down. */
  follow?: boolean;
  signal?: AbortSignal;
}

function segment(text: string): string {
  // A URL would resolve these, and so reach another route.
  if (["", ".", ".."].includes(text)) throw new TypeError(`"${text}" cannot be an id.`);
  return encodeURIComponent(text);
}

const orderPath = (id: string): string => `/v1/orders/${segment(id)}`;

/** Calls one server. Amounts are whole minor units, so 12900 is 129.00. A failure is a LapseError. */
export class Lapse {
  readonly #options: Options;

  constructor(options: Options) {
    if (!/^https?:\/\//.test(options.url)) throw new TypeError("The url must be one such as http://127.0.0.1:8080.");
    this.#options = options;
  }

  /** For a route that has no method here. The call must be safe to repeat. */
  call<Reply>(method: string, path: string, call?: Call): Promise<Reply> {
    return send(this.#options, method, path, call);
  }

  /** Yields the rows of any list, and fetches its pages as they are needed. */
  async *list<Row>(path: string, query?: Call["query"]): AsyncGenerator<Row> {
    let after: string | undefined;
    do {
      const page: {data: Row[]; next: string | null} = await this.call("GET", path, {query: {...query, after}});
      yield* page.data;
      after = page.next ?? undefined;
    } while (after);
  }

  /** A repeat returns the order as it now is, so look at its status. The key keeps the tries of an order without an id from making several. */
  createOrder(body: Schemas["CreateOrder"], idempotencyKey: string = crypto.randomUUID()): Promise<Schemas["OrderWithToken"]> {
    return this.call("POST", "/v1/orders", {body, headers: {"idempotency-key": idempotencyKey}});
  }

  order(id: string): Promise<Schemas["OrderWithToken"]> {
    return this.call("GET", orderPath(id));
  }

  patch(id: string, body: Schemas["PatchOrder"]): Promise<Order> {
    return this.call("PATCH", orderPath(id), {body});
  }

  /** After a part, the order is still pending. A 409 means that the payment is stored, and flagged. */
  pay(id: string, body: Schemas["PayOrder"]): Promise<Order> {
    return this.call("POST", `${orderPath(id)}/pay`, {body});
  }

  /** Keeps an order pending with no deadline, as for cash on delivery. */
  confirm(id: string, body: Schemas["ConfirmOrder"] = {}): Promise<Order> {
    return this.call("POST", `${orderPath(id)}/confirm`, {body});
  }

  /** Closes an order at once, with no payment check. */
  cancel(id: string, body: Schemas["CancelOrder"] = {}): Promise<Order> {
    return this.call("POST", `${orderPath(id)}/cancel`, {body});
  }

  /** A `timeout` counts from the try that gets through. */
  moveDeadline(id: string, body: Schemas["NewTerms"]): Promise<Order> {
    return this.call("PUT", `${orderPath(id)}/deadline`, {body});
  }

  reopen(id: string, body: Schemas["NewDeadline"]): Promise<Order> {
    return this.call("POST", `${orderPath(id)}/reopen`, {body});
  }

  /** Has Lapse open a trade for what is due. A repeat gives the same trade. Keep its `action` out of your logs. */
  openTrade(id: string, body: Schemas["OpenTrade"]): Promise<Schemas["Trade"] & {action: Schemas["Action"]}> {
    return this.call("POST", `${orderPath(id)}/trades`, {body});
  }

  /** Registers a trade that the shop has opened. Show it to the buyer only after this has succeeded. */
  addTrade(id: string, body: Schemas["NewTrade"]): Promise<Schemas["Trade"]> {
    return this.call("POST", `${orderPath(id)}/trades`, {body});
  }

  /** Has one trade closed at its provider, in the background. The order goes on. */
  closeTrade(id: string, tradeId: string, body: Schemas["CloseTrade"] = {}): Promise<Schemas["Trade"]> {
    return this.call("POST", `${orderPath(id)}/trades/${segment(tradeId)}/close`, {body});
  }

  /** Asks the providers about an order's open trades now. */
  sync(id: string): Promise<Order> {
    return this.call("POST", `${orderPath(id)}/sync`);
  }

  /** Settles a flagged payment. It moves no money. */
  resolve(id: string, paymentId: string, body: Schemas["ResolvePayment"]): Promise<Payment> {
    return this.call("POST", `${orderPath(id)}/payments/${segment(paymentId)}/resolve`, {body});
  }

  /** Has Lapse return a flagged payment through its provider, in the background. */
  refund(id: string, paymentId: string, body: Schemas["RefundPayment"] = {}): Promise<Payment> {
    return this.call("POST", `${orderPath(id)}/payments/${segment(paymentId)}/refund`, {body});
  }

  /** Has Lapse return all or part of a payment, in the background. Its `id` makes a repeat safe. A paid order stays paid. */
  createRefund(id: string, body: Schemas["CreateRefund"]): Promise<Schemas["Refund"]> {
    return this.call("POST", `${orderPath(id)}/refunds`, {body});
  }

  refunds(id: string): AsyncGenerator<Schemas["Refund"]> {
    return this.list(`${orderPath(id)}/refunds`);
  }

  setTimer(id: string, name: string, body: Schemas["SetTimer"]): Promise<Schemas["Timer"]> {
    return this.call("PUT", `${orderPath(id)}/timers/${segment(name)}`, {body});
  }

  deleteTimer(id: string, name: string): Promise<void> {
    return this.call("DELETE", `${orderPath(id)}/timers/${segment(name)}`);
  }

  /** Starts to track an item, or changes it. `total` is all the units that Lapse was ever given to sell. */
  setStock(sku: string, body: Schemas["SetStock"]): Promise<Schemas["Stock"]> {
    return this.call("PUT", `/v1/stock/${segment(sku)}`, {body});
  }

  /** Sets up to 1,000 items, all or none. */
  setManyStock(items: Schemas["SetManyStock"]["items"]): Promise<Schemas["StockPage"]> {
    return this.call("PUT", "/v1/stock", {body: {items}});
  }

  stock(sku: string): Promise<Schemas["Stock"]> {
    return this.call("GET", `/v1/stock/${segment(sku)}`);
  }

  allStock(): AsyncGenerator<Schemas["Stock"]> {
    return this.list("/v1/stock");
  }

  /** Stops tracking an item, and forgets its counts. It is refused while any is reserved. */
  deleteStock(sku: string): Promise<void> {
    return this.call("DELETE", `/v1/stock/${segment(sku)}`);
  }

  /** The buyer's view of the order that a token opens. */
  checkout(token: string): Promise<Schemas["Checkout"]> {
    return this.call("GET", `/v1/checkout/${segment(token)}`);
  }

  /** Closes an order only once its providers and the payment check say that it is unpaid. */
  cancelForBuyer(token: string): Promise<Schemas["Checkout"]> {
    return this.call("POST", `/v1/checkout/${segment(token)}/cancel`);
  }

  /** Newest first. */
  orders(filter?: OrderFilter): AsyncGenerator<Order> {
    return this.list("/v1/orders", filter);
  }

  payments(id: string): AsyncGenerator<Payment> {
    return this.list(`${orderPath(id)}/payments`);
  }

  /** Those of all orders that wait for a resolution. */
  flaggedPayments(): AsyncGenerator<Payment> {
    return this.list("/v1/payments", {flagged: true});
  }

  trades(id: string): AsyncGenerator<Schemas["Trade"]> {
    return this.list(`${orderPath(id)}/trades`);
  }

  timers(id: string): AsyncGenerator<Schemas["Timer"]> {
    return this.list(`${orderPath(id)}/timers`);
  }

  /** An order's history, oldest first. */
  events(id: string): AsyncGenerator<LapseEvent> {
    return this.list(`${orderPath(id)}/events`);
  }

  /**
   * Yields all orders' events in the order of their commits. Store a page's `next` in the same transaction as its
   * events' effects, and each has its effect once. A page may be empty, if only its `next` has moved.
   */
  async *feed({after, types, follow, signal = this.#options.signal}: FeedOptions = {}): AsyncGenerator<Schemas["FeedPage"]> {
    const options = {...this.#options, signal, ...(follow && {attempts: Infinity})};
    for (;;) {
      const query = {after, type: types?.join(",") || undefined, wait: follow ? "25s" : undefined};
      const page: Schemas["FeedPage"] = await send(options, "GET", "/v1/events", {query});
      if (page.next !== after) yield page;
      if (page.data.length === 0 && !follow) return;
      after = page.next;
    }
  }

  /** Needs an admin or a viewer key. */
  status(): Promise<Schemas["ServiceStatus"]> {
    return this.call("GET", "/v1/admin/status");
  }

  /** Each movement of money, oldest first. Needs an admin or a viewer key. */
  ledger(filter?: LedgerFilter): AsyncGenerator<Schemas["Movement"]> {
    return this.list("/v1/admin/ledger", filter);
  }

  /** The payments whose trades are not registered, newest first. Needs an admin or a viewer key. */
  unmatchedPayments(): AsyncGenerator<Schemas["UnmatchedPayment"]> {
    return this.list("/v1/admin/unmatched-payments");
  }

  /** Takes one off that list, and ends the hold on its order. Needs an admin key. */
  dismissUnmatched(provider: string, paymentId: string): Promise<Schemas["UnmatchedPayment"]> {
    return this.call("POST", `/v1/admin/unmatched-payments/${segment(provider)}/${segment(paymentId)}/dismiss`);
  }

  /** The trades that their providers do not know. Needs an admin or a viewer key. */
  unknownTrades(): AsyncGenerator<Schemas["Trade"]> {
    return this.list("/v1/admin/unknown-trades");
  }

  /** Moves the clock of a server in test mode, and resolves once all that fell due has happened. */
  advance(by: Schemas["Duration"]): Promise<Schemas["Advanced"]> {
    // A repeat would move the clock again.
    return send({...this.#options, attempts: 1, timeoutMs: 3_600_000}, "POST", "/v1/admin/test/advance", {body: {by}});
  }
}
