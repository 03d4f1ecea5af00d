-- A cache for reports. The type store.ReportPeriod explains it.

-- +goose Up

CREATE TABLE report_periods (
    starts_at  BIGINT NOT NULL PRIMARY KEY,
    version    BIGINT NOT NULL,
    changed_at BIGINT,
    summary    TEXT
);
CREATE INDEX report_periods_changed ON report_periods (changed_at) WHERE changed_at IS NOT NULL;

-- One row. Whoever changes report_periods locks it first.
CREATE TABLE report_cursor (
    id           INTEGER NOT NULL PRIMARY KEY,
    position     BIGINT NOT NULL, -- the events up to here have marked their periods
    pruned_until BIGINT           -- retention has deleted no order that was created later
);
-- What retention has deleted so far is older than the next event that it left.
INSERT INTO report_cursor (id, position, pruned_until)
SELECT 1, 0, CASE WHEN pruned_through > 0 THEN COALESCE(
    (SELECT occurred_at FROM events WHERE position > pruned_through ORDER BY position LIMIT 1), (EXTRACT(EPOCH FROM now()) * 1000)::bigint) END
FROM control WHERE NOT EXISTS (SELECT 1 FROM report_cursor);
