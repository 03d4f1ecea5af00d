-- Each webhook endpoint gets its own cursor and its own deliveries. The one there was becomes "default".

-- +goose Up

-- The endpoints that an event goes to, as in ",erp,warehouse,". With notify set, NULL means ",default,".
ALTER TABLE events ADD COLUMN audience TEXT;

-- Whoever changes an endpoint's deliveries locks its row first, and keeps its counts.
CREATE TABLE new_cursor (
    endpoint TEXT    NOT NULL PRIMARY KEY,
    id       INTEGER,                    -- 1 for "default": an instance of release 1.0 needs it to stay ready during an upgrade
    position INTEGER NOT NULL DEFAULT 0, -- its events up to here have their delivery
    pending  INTEGER NOT NULL DEFAULT 0,
    failed   INTEGER NOT NULL DEFAULT 0
);
INSERT INTO new_cursor SELECT 'default', * FROM delivery_cursor;
DROP TABLE delivery_cursor;
ALTER TABLE new_cursor RENAME TO delivery_cursor;

CREATE TABLE new_deliveries (
    endpoint   TEXT    NOT NULL,
    position   INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    status     TEXT    NOT NULL,
    due_at     INTEGER,
    token      INTEGER NOT NULL DEFAULT 0, -- was claim; the new name stops an instance of release 1.0 from sending
    tried      BOOLEAN NOT NULL DEFAULT FALSE,
    tried_at   INTEGER NOT NULL DEFAULT 0,
    retries    INTEGER NOT NULL DEFAULT 0,
    retry_at   INTEGER NOT NULL DEFAULT 0,
    not_before INTEGER NOT NULL DEFAULT 0,
    attempts   TEXT,
    PRIMARY KEY (endpoint, position)
) WITHOUT ROWID;
INSERT INTO new_deliveries SELECT 'default', * FROM deliveries;
DROP TABLE deliveries;
ALTER TABLE new_deliveries RENAME TO deliveries;
CREATE INDEX deliveries_due    ON deliveries (endpoint, tried, due_at, position) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_status ON deliveries (endpoint, status, position);
