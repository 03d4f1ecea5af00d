-- +goose Up

CREATE TABLE IF NOT EXISTS trades (
    provider       VARBINARY(128) NOT NULL,
    reference      VARBINARY(128) NOT NULL,
    order_id       VARBINARY(128) NOT NULL,
    status         VARCHAR(32) NOT NULL,
    expires_at     BIGINT,
    created_at     BIGINT NOT NULL,
    payment_id     VARBINARY(128),
    last_answer    TEXT,
    last_answer_at BIGINT,
    due_at         BIGINT,
    lane           VARCHAR(32) NOT NULL,
    retry_at       BIGINT,
    tries          BIGINT NOT NULL,
    lease_until    BIGINT,
    refunding      BOOLEAN NOT NULL,
    refund_refused BOOLEAN NOT NULL,
    unseen BOOLEAN NOT NULL,
    synced_at      BIGINT,
    PRIMARY KEY (provider, reference),
    INDEX trades_order (order_id),
    INDEX trades_due (due_at, order_id, provider, lane)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
