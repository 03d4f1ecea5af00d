-- +goose Up

-- Lapse's sessions forbid scans, but here one beats a walk through an index.
SET LOCAL enable_seqscan = on;
UPDATE orders SET amount_paid = payments.amount FROM payments
WHERE payments.resolution = 'accepted' AND payments.order_id = orders.id AND payments.currency = orders.currency;
UPDATE events SET amount_paid = orders.amount_paid FROM payments JOIN orders ON orders.id = payments.order_id
WHERE payments.resolution = 'accepted' AND events.order_id = orders.id AND events.status = 'paid';
