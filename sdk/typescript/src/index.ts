export * from "./client.js";
export * from "./handlers.js";
export {LapseError, type Options} from "./transport.js";
export type * from "./types.js";
