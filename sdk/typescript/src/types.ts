import type {components, operations} from "./schema.js";

export type {components, operations, paths} from "./schema.js";

export type Schemas = components["schemas"];
export type Order = Schemas["Order"];
export type Payment = Schemas["Payment"];
export type Problem = Schemas["Problem"];
export type Verdict = Schemas["CheckAnswer"];
/** Testing its `type` narrows its `data`. A later release may add types, so do not throw on one that you do not know. */
export type LapseEvent = Schemas["Event"];
export type OrderFilter = Omit<NonNullable<operations["listOrders"]["parameters"]["query"]>, "after">;
export type LedgerFilter = Omit<NonNullable<operations["readLedger"]["parameters"]["query"]>, "after" | "format">;
