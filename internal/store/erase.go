package store

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"lapse/internal/notify"
	"lapse/internal/order"
)

// scrubStep is how many events are rewritten at once. Each can hold a timer's payload.
const scrubStep = 512

// scrubHistory removes what erased orders have left outside their own rows.
// Events show the customer and the content by reference, so those go with them.
func (s *Store) scrubHistory(tx *gorm.DB, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	var positions []int64
	if err := s.positionsOf(tx, ids).Where("detail IS NOT NULL OR notify = TRUE").Pluck("events.position", &positions).Error; err != nil {
		return err
	}
	if err := tx.Where(s.db.OneOf("order_id", ids)).Delete(&contentRow{}).Error; err != nil {
		return err
	}
	if err := rewrite(tx, "events", "detail", gorm.Expr("TRUE"), positions, order.Detail.Scrubbed); err != nil {
		return err
	}
	endpoints, err := lockEndpoints(tx)
	for i := 0; i < len(endpoints) && err == nil; i++ {
		err = rewrite(tx, "deliveries", "attempts", gorm.Expr("endpoint = ?", endpoints[i].Name), positions, withoutReplies)
	}
	return err
}

// withoutReplies drops what the webhook receiver said, as it may have quoted the order.
func withoutReplies(attempts []notify.Attempt) []notify.Attempt {
	for i, attempt := range attempts {
		if attempt.Status != nil && attempt.Error != "" {
			attempts[i].Error = fmt.Sprint("HTTP ", *attempt.Status)
		}
	}
	return attempts
}

// positionsOf is a query for the events of some orders.
func (s *Store) positionsOf(tx *gorm.DB, ids []string) *gorm.DB {
	return tx.Table(s.db.Using("events", "events_order")).Select("events.position").Where(s.db.OneOf("events.order_id", ids))
}

// rewrite scrubs a JSON column at these positions, within scope. A value that is damaged may hold anything, and is dropped.
func rewrite[T any](tx *gorm.DB, table, column string, scope clause.Expression, positions []int64, scrub func(T) T) error {
	for some := range slices.Chunk(positions, scrubStep) {
		var rows []struct {
			Position int64
			Text     string
		}
		if err := tx.Table(table).Select("position, "+column+" AS text").Where("? AND ? AND "+column+" IS NOT NULL", scope, atPositions(some)).Find(&rows).Error; err != nil {
			return err
		}
		var changed []int64
		var cases []any
		for _, row := range rows {
			var value, none T
			if json.Unmarshal([]byte(row.Text), &value) != nil {
				value = none
			}
			text, err := json.Marshal(scrub(value))
			if err != nil {
				return err
			}
			if string(text) != row.Text {
				changed, cases = append(changed, row.Position), append(cases, row.Position, string(text))
			}
		}
		if len(changed) == 0 {
			continue
		}
		update := "UPDATE " + table + " SET " + column + " = CASE position" + strings.Repeat(" WHEN ? THEN ?", len(changed)) + " END WHERE ? AND ?"
		if err := tx.Exec(update, append(cases, scope, atPositions(changed))...).Error; err != nil {
			return err
		}
	}
	return nil
}
