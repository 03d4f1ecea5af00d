-- +goose Up

ALTER TABLE deliveries
    ADD COLUMN endpoint VARBINARY(64) NOT NULL DEFAULT 'default',
    CHANGE claim token BIGINT NOT NULL DEFAULT 0,
    DROP PRIMARY KEY,
    ADD PRIMARY KEY (endpoint, position),
    DROP INDEX deliveries_due,
    ADD INDEX deliveries_due (endpoint, tried, due_at, position),
    DROP INDEX deliveries_status,
    ADD INDEX deliveries_status (endpoint, status, position);
