-- +goose Up

ALTER TABLE delivery_cursor
    ADD COLUMN endpoint VARBINARY(64) NOT NULL DEFAULT 'default',
    DROP PRIMARY KEY,
    ADD PRIMARY KEY (endpoint),
    MODIFY id INTEGER NULL;
