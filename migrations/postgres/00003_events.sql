-- +goose Up

ALTER TABLE events
    ADD COLUMN actor_name    TEXT,
    ADD COLUMN audience      TEXT,
    ADD COLUMN amount_paid   BIGINT  NOT NULL DEFAULT 0,
    ADD COLUMN policy        TEXT,
    ADD COLUMN part_payments BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN confirmed_at  BIGINT;
