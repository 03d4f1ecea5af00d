-- Refunds. The type order.Refund explains the columns.

-- +goose Up

CREATE TABLE refunds (
    order_id       TEXT NOT NULL,
    number         INTEGER NOT NULL,
    id             TEXT NOT NULL,
    payment_id     TEXT NOT NULL,
    provider       TEXT,
    reference      TEXT,
    source         TEXT NOT NULL,
    amount         INTEGER NOT NULL,
    currency       TEXT NOT NULL,
    reason         TEXT,
    failure_reason TEXT,
    status         TEXT NOT NULL,
    requested_at   INTEGER NOT NULL,
    finished_at    INTEGER,
    left_at        INTEGER,
    came_back_at   INTEGER,
    due_at         INTEGER,
    tries          INTEGER NOT NULL DEFAULT 0,
    heard          TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (order_id, number)
) WITHOUT ROWID;
CREATE INDEX refunds_left      ON refunds (left_at, order_id, number) WHERE left_at IS NOT NULL;
CREATE INDEX refunds_came_back ON refunds (came_back_at, order_id, number) WHERE came_back_at IS NOT NULL;
-- A payment had only its latest attempt, which was for all of it. So its number is free for that refund.
INSERT INTO refunds (order_id, number, id, payment_id, provider, reference, source, amount, currency, failure_reason, status, requested_at, finished_at, left_at, due_at, tries, heard)
SELECT payments.order_id, number, refund_id, payments.payment_id, payments.provider, refund_id, 'lapse', payments.amount, currency, refund_reason, refund_status, refund_requested_at, refund_finished_at,
    CASE WHEN refund_status = 'succeeded' THEN refund_finished_at END, CASE WHEN refunding THEN due_at END, CASE WHEN refunding THEN tries ELSE 0 END,
    CASE WHEN refund_refused THEN 'refused' WHEN refunding AND tries > 0 THEN 'unclear' ELSE '' END
FROM payments JOIN trades ON trades.provider = payments.provider AND trades.reference = payments.trade
WHERE refund_id IS NOT NULL AND NOT (COALESCE(resolution, '') = 'refunded' AND refund_status = 'failed' AND refund_finished_at IS NOT NULL);
-- The others that were resolved as refunded. The time is that of the order's last resolution.
INSERT INTO refunds (order_id, number, id, payment_id, provider, source, amount, currency, status, requested_at, finished_at, left_at)
SELECT order_id, number, 'person_' || number, payment_id, provider, 'person', amount, currency, 'succeeded', resolved_at, resolved_at, resolved_at FROM (
    SELECT payments.*, COALESCE((SELECT MAX(occurred_at) FROM events WHERE events.order_id = payments.order_id AND type = 'payment.resolved'), received_at) AS resolved_at
    FROM payments WHERE resolution = 'refunded' AND amount > 0 AND (refund_id IS NULL OR refund_status = 'failed' AND refund_finished_at IS NOT NULL)
) AS resolved;
-- Summaries now have what was charged and refunded.
UPDATE report_periods SET summary = NULL, changed_at = starts_at, version = version + 1;

ALTER TABLE trades DROP COLUMN refunding;
ALTER TABLE trades DROP COLUMN refund_refused;
ALTER TABLE trades ADD COLUMN needs_audit BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE orders ADD COLUMN amount_refunded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN amount_refunded INTEGER NOT NULL DEFAULT 0;
CREATE INDEX payments_paid ON payments (paid_at, order_id, number);
