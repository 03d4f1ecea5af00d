package store

import (
	"encoding/json"
	"fmt"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// scrubHistory removes what erased orders have left outside their own rows.
// Events show the customer and the content by reference, so those go with them.
func (s *Store) scrubHistory(tx *gorm.DB, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	if err := tx.Where(s.db.OneOf("order_id", ids)).Delete(&contentRow{}).Error; err != nil {
		return err
	}
	if err := s.scrubDetails(tx, ids); err != nil {
		return err
	}
	return s.scrubReplies(tx, ids)
}

func (s *Store) scrubDetails(tx *gorm.DB, ids []string) error {
	var rows []eventRow
	if err := tx.Select("position", "detail").Where(s.db.OneOf("order_id", ids)).Where("detail IS NOT NULL").Find(&rows).Error; err != nil {
		return err
	}
	for _, row := range rows {
		var detail order.Detail
		if err := json.Unmarshal([]byte(row.Detail), &detail); err != nil {
			return fmt.Errorf("detail of event %d: %w", row.Position, err)
		}
		if err := rewrite(tx, "events", "detail", row.Position, row.Detail, detail.Scrubbed()); err != nil {
			return err
		}
	}
	return nil
}

// scrubReplies drops what the webhook receiver said, as it may have quoted the order.
func (s *Store) scrubReplies(tx *gorm.DB, ids []string) error {
	if _, err := lockDeliveries(tx); err != nil {
		return err
	}
	var rows []deliveryRow
	if err := tx.Where("position IN (?)", s.positionsOf(tx, ids)).Find(&rows).Error; err != nil {
		return err
	}
	for _, row := range rows {
		attempts := row.attempts()
		for i, attempt := range attempts {
			if attempt.Status != nil && attempt.Error != "" {
				attempts[i].Error = fmt.Sprint("HTTP ", *attempt.Status)
			}
		}
		if err := rewrite(tx, "deliveries", "attempts", row.Position, row.Attempts, attempts); err != nil {
			return err
		}
	}
	return nil
}

// positionsOf is a subquery for the events of some orders.
func (s *Store) positionsOf(tx *gorm.DB, ids []string) *gorm.DB {
	return tx.Table(s.db.Using("events", "events_order")).Select("events.position").Where(s.db.OneOf("events.order_id", ids))
}

// rewrite stores value as JSON, unless that is what the column holds.
func rewrite[T any](tx *gorm.DB, table, column string, position int64, stored order.Payload, value T) error {
	text, err := json.Marshal(value)
	if err != nil || string(text) == string(stored) {
		return err
	}
	return tx.Table(table).Where("position = ?", position).Update(column, string(text)).Error
}
