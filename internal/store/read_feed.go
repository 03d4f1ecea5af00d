package store

import (
	"context"

	"gorm.io/gorm"

	"lapse/internal/order"
)

// feedScanLimit bounds how far one filtered read searches.
const feedScanLimit = 50_000

// Feed reads all orders' events in commit order.
func (s *Store) Feed(ctx context.Context, q order.FeedQuery) (page order.FeedPage, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		var control controlRow
		if err := db.Take(&control).Error; err != nil {
			return err
		}
		after, err := control.feedStart(q.After)
		if err != nil {
			return err
		}
		// Every position up to the head is committed, so moving past it skips nothing.
		page.Next = min(control.FeedHead, after+feedScanLimit)
		query := db.Where("position > ? AND position <= ?", after, page.Next).Limit(q.Limit)
		if len(q.Types) > 0 {
			query = query.Where("type IN ?", q.Types)
		}
		var short bool
		if page.Events, short, err = findEvents(query); err != nil {
			return err
		}
		if short || len(page.Events) == q.Limit {
			page.Next = page.Events[len(page.Events)-1].Position
		}
		page.More = page.Next < control.FeedHead
		if int64(len(page.Events)) == page.Next-after || q.After == nil {
			return nil
		}
		// A gap is the filter's, unless retention has just passed the cursor.
		if err := db.Take(&control).Error; err != nil {
			return err
		}
		_, err = control.feedStart(q.After)
		return err
	})
	return page, err
}

func (c *controlRow) feedStart(after *int64) (int64, error) {
	switch {
	case after == nil:
		return c.PrunedThrough, nil
	case *after > c.FeedHead:
		return 0, order.Invalid("after", "is ahead of the feed; it comes from another database, or this one was restored from a backup")
	case *after < c.PrunedThrough:
		return 0, &order.Refusal{
			Code:    order.CodeCursorExpired,
			Message: "Events after this cursor have been deleted by retention. Leave out the cursor to start at the point from which the feed is whole.",
		}
	}
	return *after, nil
}

// ChangedOrders has the order's id for each event that is kept in a stretch of
// the feed, which excludes after and includes through.
func (s *Store) ChangedOrders(ctx context.Context, after, through int64) (ids []string, err error) {
	err = s.db.Read(ctx, func(db *gorm.DB) error {
		return db.Table("events").Where("position > ? AND position <= ?", after, through).Pluck("order_id", &ids).Error
	})
	return ids, err
}
