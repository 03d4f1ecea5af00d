-- +goose Up

ALTER TABLE payments
    ADD COLUMN trade               VARBINARY(128),
    ADD COLUMN refund_id           VARCHAR(32),
    ADD COLUMN refund_status       VARCHAR(32),
    ADD COLUMN refund_reason       TEXT,
    ADD COLUMN refund_requested_at BIGINT,
    ADD COLUMN refund_finished_at  BIGINT;
