-- +goose Up

ALTER TABLE payments ADD COLUMN provider TEXT;
