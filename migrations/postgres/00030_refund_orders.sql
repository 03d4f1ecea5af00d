-- +goose Up

ALTER TABLE orders
    ADD COLUMN amount_refunded BIGINT NOT NULL DEFAULT 0;
