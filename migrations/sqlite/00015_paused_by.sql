-- Who paused closing, and when.

-- +goose Up

ALTER TABLE control ADD COLUMN paused_at INTEGER;
ALTER TABLE control ADD COLUMN paused_by TEXT;
