-- +goose Up

ALTER TABLE payments
    ADD COLUMN trade               TEXT COLLATE "C",
    ADD COLUMN refund_id           TEXT,
    ADD COLUMN refund_status       TEXT,
    ADD COLUMN refund_reason       TEXT,
    ADD COLUMN refund_requested_at BIGINT,
    ADD COLUMN refund_finished_at  BIGINT;
