-- From here on, a file alters one table, so that it cannot deadlock with an instance that is still running.

-- +goose Up

ALTER TABLE orders
    ADD COLUMN amount_paid   BIGINT  NOT NULL DEFAULT 0,
    ADD COLUMN policy        TEXT,
    ADD COLUMN part_payments BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN confirmed_at  BIGINT,
    ADD COLUMN trace_parent  TEXT;
DROP INDEX orders_closing;
CREATE INDEX orders_closing ON orders (closes_at, id) INCLUDE (held_since) WHERE status = 'pending' AND confirmed_at IS NULL;
