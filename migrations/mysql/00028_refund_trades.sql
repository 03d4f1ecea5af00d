-- +goose Up

ALTER TABLE trades
    DROP COLUMN refunding,
    DROP COLUMN refund_refused,
    ADD COLUMN needs_audit BOOLEAN NOT NULL DEFAULT FALSE;
