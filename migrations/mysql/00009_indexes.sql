-- +goose Up

ALTER TABLE deliveries ALTER COLUMN endpoint DROP DEFAULT;
ALTER TABLE orders DROP INDEX orders_closing, ADD INDEX orders_closing (status, confirmed_at, closes_at, id, held_since);
