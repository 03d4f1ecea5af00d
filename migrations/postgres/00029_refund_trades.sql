-- +goose Up

ALTER TABLE trades
    DROP COLUMN refunding,
    DROP COLUMN refund_refused;
