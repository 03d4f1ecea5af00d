import type {IncomingMessage, ServerResponse} from "node:http";

import type {Handler} from "./handlers.js";

/** Fits a handler to node:http and Express. Mount it before any body parser, as the signature is over the raw body. */
export function toNodeHandler(handler: Handler): (request: IncomingMessage, response: ServerResponse) => void {
  async function answer(request: IncomingMessage): Promise<Response> {
    if (request.readableEnded) throw new Error("A body parser has read Lapse's call; mount the handler before it.");
    const headers = Object.entries(request.headers).filter(([name]) => name.startsWith("webhook-")) as [string, string][];
    return handler(new Request("http://localhost/", {method: "POST", headers, body: request, duplex: "half"}));
  }

  return (request, response) => {
    answer(request)
      .then(async reply => {
        const body = await reply.text();
        response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(body);
      })
      .catch((error: unknown) => {
        console.error(error);
        response.writeHead(500).end();
      });
  };
}
