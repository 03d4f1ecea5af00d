-- +goose Up

ALTER TABLE events
    ADD COLUMN actor_name    VARCHAR(128),
    ADD COLUMN audience      VARCHAR(2100),
    ADD COLUMN amount_paid   BIGINT  NOT NULL DEFAULT 0,
    ADD COLUMN policy        VARCHAR(128),
    ADD COLUMN part_payments BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN confirmed_at  BIGINT;
