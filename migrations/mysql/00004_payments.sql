-- +goose Up

ALTER TABLE payments ADD COLUMN provider VARCHAR(128);
