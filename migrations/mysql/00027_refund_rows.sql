-- Refunds. The type order.Refund explains the columns.

-- +goose Up

CREATE TABLE IF NOT EXISTS refunds (
    order_id       VARBINARY(128) NOT NULL,
    number         BIGINT NOT NULL,
    id             VARBINARY(128) NOT NULL,
    payment_id     VARBINARY(128) NOT NULL,
    provider       VARCHAR(128),
    reference      VARBINARY(128),
    source         VARCHAR(32) NOT NULL,
    amount         BIGINT NOT NULL,
    currency       VARCHAR(32) NOT NULL,
    reason         TEXT,
    failure_reason TEXT,
    status         VARCHAR(32) NOT NULL,
    requested_at   BIGINT NOT NULL,
    finished_at    BIGINT,
    left_at        BIGINT,
    came_back_at   BIGINT,
    due_at         BIGINT,
    tries          BIGINT NOT NULL DEFAULT 0,
    heard          VARCHAR(32) NOT NULL DEFAULT '',
    PRIMARY KEY (order_id, number),
    INDEX refunds_left (left_at, order_id, number),
    INDEX refunds_came_back (came_back_at, order_id, number)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
-- A payment had only its latest attempt, which was for all of it. So its number is free for that refund.
INSERT IGNORE INTO refunds (order_id, number, id, payment_id, provider, reference, source, amount, currency, failure_reason, status, requested_at, finished_at, left_at, due_at, tries, heard)
SELECT payments.order_id, number, refund_id, payments.payment_id, payments.provider, refund_id, 'lapse', payments.amount, currency, refund_reason, refund_status, refund_requested_at, refund_finished_at,
    CASE WHEN refund_status = 'succeeded' THEN refund_finished_at END, CASE WHEN refunding THEN due_at END, CASE WHEN refunding THEN tries ELSE 0 END,
    CASE WHEN refund_refused THEN 'refused' WHEN refunding AND tries > 0 THEN 'unclear' ELSE '' END
FROM payments JOIN trades ON trades.provider = payments.provider AND trades.reference = payments.trade
WHERE refund_id IS NOT NULL AND NOT (COALESCE(resolution, '') = 'refunded' AND refund_status = 'failed' AND refund_finished_at IS NOT NULL);
-- The others that were resolved as refunded. The time is that of the order's last resolution.
INSERT IGNORE INTO refunds (order_id, number, id, payment_id, provider, source, amount, currency, status, requested_at, finished_at, left_at)
SELECT order_id, number, CONCAT('person_', number), payment_id, provider, 'person', amount, currency, 'succeeded', resolved_at, resolved_at, resolved_at FROM (
    SELECT payments.*, COALESCE((SELECT MAX(occurred_at) FROM events WHERE events.order_id = payments.order_id AND type = 'payment.resolved'), received_at) AS resolved_at
    FROM payments WHERE resolution = 'refunded' AND amount > 0 AND (refund_id IS NULL OR refund_status = 'failed' AND refund_finished_at IS NOT NULL)
) AS resolved;
-- Summaries now have what was charged and refunded.
UPDATE report_periods SET summary = NULL, changed_at = starts_at, version = version + 1;
