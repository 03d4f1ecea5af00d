-- +goose Up

ALTER TABLE events
    ADD COLUMN amount_refunded BIGINT NOT NULL DEFAULT 0;
