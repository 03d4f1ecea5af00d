-- +goose Up

UPDATE payments STRAIGHT_JOIN orders ON orders.id = payments.order_id SET orders.amount_paid = payments.amount
WHERE payments.resolution = 'accepted' AND payments.currency = orders.currency;
UPDATE payments STRAIGHT_JOIN orders ON orders.id = payments.order_id STRAIGHT_JOIN events ON events.order_id = orders.id
SET events.amount_paid = orders.amount_paid
WHERE payments.resolution = 'accepted' AND events.status = 'paid';
