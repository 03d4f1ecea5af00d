-- +goose Up

CREATE INDEX payments_paid ON payments (paid_at, order_id, number);
