-- Trades at payment providers, and refunds. The types order.Trade and order.Refund explain the columns.

-- +goose Up

CREATE TABLE trades (
    provider       TEXT NOT NULL,
    reference      TEXT NOT NULL,
    order_id       TEXT NOT NULL,
    status         TEXT NOT NULL,
    expires_at     INTEGER,
    created_at     INTEGER NOT NULL,
    payment_id     TEXT,
    last_answer    TEXT,
    last_answer_at INTEGER,
    due_at         INTEGER,
    lane           TEXT NOT NULL,
    retry_at       INTEGER,
    tries          INTEGER NOT NULL,
    lease_until    INTEGER,
    refunding      BOOLEAN NOT NULL,
    refund_refused BOOLEAN NOT NULL,
    unseen BOOLEAN NOT NULL,
    synced_at      INTEGER,
    PRIMARY KEY (provider, reference)
) WITHOUT ROWID;
CREATE INDEX trades_order ON trades (order_id);
CREATE INDEX trades_due   ON trades (due_at, order_id, provider, lane) WHERE due_at IS NOT NULL;

ALTER TABLE payments ADD COLUMN trade               TEXT;
ALTER TABLE payments ADD COLUMN refund_id           TEXT;
ALTER TABLE payments ADD COLUMN refund_status       TEXT;
ALTER TABLE payments ADD COLUMN refund_reason       TEXT;
ALTER TABLE payments ADD COLUMN refund_requested_at INTEGER;
ALTER TABLE payments ADD COLUMN refund_finished_at  INTEGER;
