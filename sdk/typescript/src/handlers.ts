import {Webhook} from "standardwebhooks";

import type {LapseEvent, Order, Schemas, Verdict} from "./types.js";

export type Handler = (request: Request) => Promise<Response>;

/** The whsec_ secret. Give both while you replace it. It is checked at once, so an unset variable stops the shop's start. */
export type Secrets = string | undefined | (string | undefined)[];

export interface HandlerOptions {
  /** Hears of each error from your function. The default is console.error. */
  onError?: (error: unknown, order: Order) => void;
}

export interface Check {
  order: Order;
  /** timeout or buyer_cancel. */
  trigger: string;
  /** Aborts when the verdict would come too late. */
  signal: AbortSignal;
}

/** Throw this if just one event is at fault. Lapse then does not hold back the others. */
export class RejectedEvent extends Error {}

// This is well above the largest batch of payment checks.
const maxBodyBytes = 4 << 20;
// This leaves time to answer within the 10 s that Lapse waits.
const checkTimeoutMs = 8000;

const reply = (status: number, text: string): Response => new Response(text, {status});
const logError = (error: unknown, order: Order): void => console.error("A call from Lapse failed, and will come again:", order.id, error);

/**
 * Calls handle for each event. If that throws, Lapse sends the event again.
 * Events can repeat and overtake each other, so drop ids that you have seen, and follow the highest version.
 */
export function webhookHandler(secrets: Secrets, handle: (event: LapseEvent) => void | Promise<void>, {onError = logError}: HandlerOptions = {}): Handler {
  return verified<LapseEvent>(secrets, async event => {
    try {
      await handle(event);
      return reply(200, "");
    } catch (error) {
      if (error instanceof RejectedEvent) return reply(422, error.message);
      onError(error, event.data.order);
      return reply(500, "The shop could not handle the event; its log has the cause.");
    }
  });
}

/**
 * Answers both single checks and batches. It calls ask for all orders of a batch at once. An order is
 * held if ask throws or takes over 8 s, and the others are not. Say "unpaid" only once the order can no longer be paid.
 */
export function checkHandler(secrets: Secrets, ask: (check: Check) => Verdict | Promise<Verdict>, {onError = logError}: HandlerOptions = {}): Handler {
  async function askAbout(orders: Order[], trigger: string): Promise<Schemas["BatchCheckAnswer"]["results"]> {
    const results: Schemas["BatchCheckAnswer"]["results"] = [];
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), checkTimeoutMs);
    const asked = orders.map(async order => {
      try {
        results.push({...(await ask({order, trigger, signal: late.signal})), id: order.id});
      } catch (error) {
        onError(error, order);
      }
    });
    await Promise.race([Promise.all(asked), new Promise(resolve => late.signal.addEventListener("abort", resolve))]);
    clearTimeout(timer);
    return results;
  }

  return verified<Schemas["PaymentCheck"] | Schemas["BatchPaymentCheck"]>(secrets, async call => {
    if (call.type === "orders.closing") return Response.json({results: await askAbout(call.data.orders, call.data.trigger)});
    if (call.type !== "order.closing") return reply(404, "This URL takes only payment checks.");
    const [result] = await askAbout([call.data.order], call.data.trigger);
    return result ? Response.json(result) : reply(500, "The shop could not check the order; its log has the cause.");
  });
}

/** Lets only Lapse in, and answers its test message. */
function verified<Message extends {type: string}>(secrets: Secrets, handle: (message: Message) => Promise<Response>): Handler {
  const given = [secrets].flat().filter((secret): secret is string => Boolean(secret?.replace("whsec_", "")));
  if (given.length === 0) throw new TypeError("No webhook secret was given.");
  const verifiers = given.map(secret => new Webhook(secret));

  return async request => {
    const body = await readBody(request);
    if (body === undefined) return reply(413, "The body is too large.");
    const isSigned = verifiers.some(verifier => {
      try {
        return verifier.verify(body, Object.fromEntries(request.headers));
      } catch {
        return false;
      }
    });
    if (!isSigned) return reply(401, "The signature does not match.");
    const message = JSON.parse(body) as Message;
    return message.type === "test" ? reply(200, "") : handle(message);
  };
}

/** Gives undefined for a body that is over the limit, as a stranger could send. */
async function readBody(request: Request): Promise<string | undefined> {
  const decoder = new TextDecoder();
  let text = "";
  for await (const chunk of (request.body ?? []) as AsyncIterable<Uint8Array>) {
    text += decoder.decode(chunk, {stream: true});
    if (text.length > maxBodyBytes) return undefined;
  }
  return text;
}
