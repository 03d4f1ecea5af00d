// The shop's own records. A real shop keeps them in its database.

const shelf = 5;

/** @typedef {{status: string, version: number, shipped: boolean, payUrl: string, countdown: string}} Order */

/** @type {Map<string, Order>} */
export const orders = new Map();

/** Every order that is not closed has a tin. So no message can release one twice. */
export const inStock = () => shelf - [...orders.values()].filter(order => order.status !== "closed").length;

/**
 * Moves an order to a newer state. News can repeat and come out of order, so an older version changes nothing.
 * @param {string} id
 * @param {string} status
 * @param {number} version
 */
export function follow(id, status, version) {
  const order = orders.get(id);
  if (!order || version <= order.version) return;
  Object.assign(order, {status, version});
  if (status === "paid" && !order.shipped) {
    order.shipped = true;
    console.log("Shipping", id);
  }
}
