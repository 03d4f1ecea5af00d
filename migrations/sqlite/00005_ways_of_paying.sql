-- Policies, part payments, confirmed orders, named keys and traces.

-- +goose Up

-- Earlier rows keep amount_paid = 0. For a paid order, that is read as its amount.
ALTER TABLE orders ADD COLUMN amount_paid   INTEGER NOT NULL DEFAULT 0;
ALTER TABLE orders ADD COLUMN policy        TEXT;
ALTER TABLE orders ADD COLUMN part_payments BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE orders ADD COLUMN confirmed_at  INTEGER; -- a pending order that has it has no due_at
ALTER TABLE orders ADD COLUMN trace_parent  TEXT;
DROP INDEX orders_closing;
CREATE INDEX orders_closing ON orders (closes_at, id, held_since) WHERE status = 'pending' AND confirmed_at IS NULL;

ALTER TABLE events ADD COLUMN actor_name    TEXT;
ALTER TABLE events ADD COLUMN amount_paid   INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN policy        TEXT;
ALTER TABLE events ADD COLUMN part_payments BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE events ADD COLUMN confirmed_at  INTEGER;

ALTER TABLE payments ADD COLUMN provider TEXT;
ALTER TABLE control ADD COLUMN confirmed INTEGER NOT NULL DEFAULT 0;

-- Only a payment that someone accepted can differ from the amount of the order that it paid.
UPDATE orders SET amount_paid = payments.amount FROM payments
WHERE payments.resolution = 'accepted' AND payments.order_id = orders.id AND payments.currency = orders.currency;
UPDATE events SET amount_paid = (SELECT amount_paid FROM orders WHERE orders.id = events.order_id)
WHERE order_id IN (SELECT order_id FROM payments WHERE resolution = 'accepted') AND status = 'paid';
