-- +goose Up

ALTER TABLE deliveries RENAME COLUMN claim TO token;
ALTER TABLE deliveries
    ADD COLUMN endpoint TEXT COLLATE "C" NOT NULL DEFAULT 'default',
    DROP CONSTRAINT deliveries_pkey,
    ADD PRIMARY KEY (endpoint, position);
ALTER TABLE deliveries ALTER COLUMN endpoint DROP DEFAULT;
DROP INDEX deliveries_due, deliveries_status;
CREATE INDEX deliveries_due    ON deliveries (endpoint, tried, due_at, position) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_status ON deliveries (endpoint, status, position);
