-- Who paused closing, and when.

-- +goose Up

ALTER TABLE control
    ADD COLUMN paused_at BIGINT,
    ADD COLUMN paused_by VARCHAR(128);
