package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"lapse/internal/input"
	"lapse/internal/order"
)

func (a *api) setTimer(ctx context.Context, r request) error {
	decision, err := changeTimer(ctx, a, r, input.SetTimer)
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, decision.Timer)
}

func (a *api) deleteTimer(ctx context.Context, r request) error {
	if _, err := changeTimer(ctx, a, r, input.DeleteTimer); err != nil {
		return err
	}
	r.gin.Status(http.StatusNoContent)
	return nil
}

// changeTimer runs a command about the path's timer.
func changeTimer[C order.Command](ctx context.Context, a *api, r request, read func(f *input.Fields, id, name string) (C, error)) (order.Decision, error) {
	return runOnOrder(ctx, a, r, func(f *input.Fields, id string, _ order.Actor) (C, error) {
		return read(f, id, r.pathSegment("name"))
	})
}

func (a *api) listTimers(ctx context.Context, r request) error {
	id, paging, err := r.orderPaging()
	if err != nil {
		return err
	}
	timers, err := a.Reader.Timers(ctx, id)
	timers = slices.DeleteFunc(order.FollowUps(timers), func(t order.Timer) bool {
		return cmp.Or(cmp.Compare(t.At, paging.After.At), cmp.Compare(t.Name, paging.After.Key)) <= 0
	})
	return replyPage(r, order.PageOf(timers, paging, func(t *order.Timer) order.Cursor { return order.Cursor{At: t.At, Key: t.Name} }), err)
}
