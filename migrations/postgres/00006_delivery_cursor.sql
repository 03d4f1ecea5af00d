-- +goose Up

ALTER TABLE delivery_cursor
    ADD COLUMN endpoint TEXT COLLATE "C" NOT NULL DEFAULT 'default',
    DROP CONSTRAINT delivery_cursor_pkey,
    ADD PRIMARY KEY (endpoint);
ALTER TABLE delivery_cursor ALTER COLUMN id DROP NOT NULL;
