-- +goose Up

ALTER TABLE control ADD COLUMN confirmed BIGINT NOT NULL DEFAULT 0;
