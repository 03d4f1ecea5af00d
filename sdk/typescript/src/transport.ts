import type {Problem} from "./types.js";

export interface Options {
  /** Such as http://127.0.0.1:8080. */
  url: string;
  /** Leave it out for a server without keys. */
  key?: string | undefined;
  /** The most tries for one call. The default is 7, which spans 8 to 16 s of refused connections. */
  attempts?: number;
  /** The limit on one try. The default is 45 s, which outlasts the server's own limits and a long poll. */
  timeoutMs?: number;
  /** Ends every call, and any wait between tries. */
  signal?: AbortSignal | undefined;
  fetch?: typeof fetch;
}

export interface Call {
  body?: object;
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
}

/** A refusal, or a call that got no answer. */
export class LapseError extends Error {
  override name = "LapseError";
  /** True if an earlier try got no answer, and so may have worked. That can be the cause of version_conflict, or of order_pending after a reopen. */
  repeated = false;

  constructor(
    message: string,
    /** 0 if no answer came. The outcome is then unknown, as it is after a 5xx. */
    readonly status: number,
    /** Lapse's own reply. For a 409, it has the order as it stands now. */
    readonly problem?: Problem,
    readonly retryAfterMs = 0,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** What a program should act on, such as order_closed. */
  get code(): string | undefined {
    return this.problem?.code;
  }
}

const firstGapMs = 250;
const maxGapMs = 10_000;

/** Repeats the call after a 503, a proxy's 502 or 504, and a lost connection. */
export async function send<Reply>(options: Options, method: string, path: string, call: Call = {}): Promise<Reply> {
  const url = new URL(options.url.replace(/\/+$/, "") + path);
  for (const [name, value] of Object.entries(call.query ?? {})) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const headers = new Headers({"content-type": "application/json", ...call.headers});
  if (options.key) headers.set("authorization", `Bearer ${options.key}`);
  // A redirect would turn a POST into a GET.
  const request: RequestInit = {method, headers, body: call.body && JSON.stringify(call.body), redirect: "manual"};

  for (let attempt = 1, gap = firstGapMs; ; attempt++, gap = Math.min(2 * gap, maxGapMs)) {
    const outcome = await tryOnce(options, url, request);
    if (!(outcome instanceof LapseError)) return outcome as Reply;
    outcome.repeated = attempt > 1;
    // payment_unconfirmed is an answer, which a buyer is waiting for.
    const isTransient = [0, 502, 503, 504].includes(outcome.status) && outcome.code !== "payment_unconfirmed";
    if (!isTransient || attempt >= (options.attempts ?? 7)) throw outcome;
    // The jitter spreads out the callers who all lost the server at once.
    await sleep(Math.max((gap * (1 + Math.random())) / 2, Math.min(outcome.retryAfterMs, maxGapMs)), options.signal);
  }
}

/** Returns the reply, or a LapseError. */
async function tryOnce(options: Options, url: URL, request: RequestInit): Promise<object | undefined> {
  options.signal?.throwIfAborted();
  const attempt = new AbortController();
  const abort = (): void => attempt.abort();
  const timer = setTimeout(abort, options.timeoutMs ?? 45_000);
  options.signal?.addEventListener("abort", abort);
  try {
    const reply = await (options.fetch ?? fetch)(url, {...request, signal: attempt.signal});
    const text = await reply.text();
    if (reply.status === 204) return undefined;
    if (reply.ok && reply.headers.get("content-type")?.includes("json")) return JSON.parse(text) as object;
    const problem = reply.headers.get("content-type")?.startsWith("application/problem+json") ? (JSON.parse(text) as Problem) : undefined;
    return new LapseError(problem?.detail ?? `A server other than Lapse answered ${reply.status}.`, reply.status, problem, 1000 * Number(reply.headers.get("retry-after")) || 0);
  } catch (cause) {
    options.signal?.throwIfAborted();
    return new LapseError(`No answer from ${url.host}.`, 0, undefined, 0, {cause});
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", abort);
  }
}

/** Ends early if the signal aborts. */
function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise(resolve => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, milliseconds);
    signal?.addEventListener("abort", end);
  });
}
