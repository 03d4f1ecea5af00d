-- +goose Up

CREATE TABLE trades (
    provider       TEXT COLLATE "C" NOT NULL,
    reference      TEXT COLLATE "C" NOT NULL,
    order_id       TEXT COLLATE "C" NOT NULL,
    status         TEXT NOT NULL,
    expires_at     BIGINT,
    created_at     BIGINT NOT NULL,
    payment_id     TEXT COLLATE "C",
    last_answer    TEXT,
    last_answer_at BIGINT,
    due_at         BIGINT,
    lane           TEXT NOT NULL,
    retry_at       BIGINT,
    tries          BIGINT NOT NULL,
    lease_until    BIGINT,
    refunding      BOOLEAN NOT NULL,
    refund_refused BOOLEAN NOT NULL,
    unseen BOOLEAN NOT NULL,
    synced_at      BIGINT,
    PRIMARY KEY (provider, reference)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX trades_order ON trades (order_id);
CREATE INDEX trades_due   ON trades (due_at, order_id, provider, lane) WHERE due_at IS NOT NULL;
