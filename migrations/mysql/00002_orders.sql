-- From here on, a file is safe to run again, or it is one ALTER TABLE that adds or renames a column.
-- Such a statement is atomic, and Lapse can tell from its error that it has been run before.

-- +goose Up

ALTER TABLE orders
    ADD COLUMN amount_paid   BIGINT  NOT NULL DEFAULT 0,
    ADD COLUMN policy        VARCHAR(128),
    ADD COLUMN part_payments BOOLEAN NOT NULL DEFAULT FALSE,
    ADD COLUMN confirmed_at  BIGINT,
    ADD COLUMN trace_parent  VARCHAR(55);
