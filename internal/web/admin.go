package web

import (
	"context"
	"net/http"

	"lapse/internal/input"
	"lapse/internal/ops/report"
	"lapse/internal/order"
)

type pauseState struct {
	Paused bool `json:"paused"`
}

type extendResult struct {
	Extended int64 `json:"extended"`
}

func (a *api) listClosures(ctx context.Context, r request) error {
	query, err := input.ClosureQuery(r.fields)
	if err != nil {
		return err
	}
	page, err := a.Reader.Closures(ctx, query)
	return replyPage(r, page, err)
}

func (a *api) status(ctx context.Context, r request) error {
	if err := r.fields.Err(); err != nil {
		return err
	}
	status, err := a.Operations.Status(ctx)
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, status)
}

func (a *api) getReport(ctx context.Context, r request) error {
	// The first report after an upgrade or an import reads all those orders.
	built, err := longJob(r, func() (report.Report, error) { return a.Operations.Report(ctx, r.fields) })
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, built)
}

func (a *api) setPaused(paused bool) handler {
	return func(ctx context.Context, r request) error {
		if err := r.fields.Err(); err != nil {
			return err
		}
		if err := a.Operations.SetPaused(ctx, paused, r.actor.Name); err != nil {
			return err
		}
		a.audit(r, "Closing was paused or resumed", "paused", paused)
		return reply(r, http.StatusOK, pauseState{Paused: paused})
	}
}

func (a *api) extendOrders(ctx context.Context, r request) error {
	command, err := input.Extend(r.fields, r.actor)
	if err != nil {
		return err
	}
	extended, err := longJob(r, func() (int64, error) { return a.Orders.ExtendAll(ctx, command) })
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, extendResult{Extended: extended})
}

type eraseResult struct {
	Erased int64 `json:"erased"`
}

func (a *api) erase(ctx context.Context, r request) error {
	customer, orderID, err := input.Erase(r.fields)
	if err != nil {
		return err
	}
	result := eraseResult{Erased: 1}
	if orderID != "" {
		err = a.Orders.EraseOrder(ctx, orderID, r.actor)
	} else {
		result.Erased, err = a.Orders.EraseCustomer(ctx, customer, r.actor)
	}
	if err != nil {
		return err
	}
	a.audit(r, "Personal data was erased", "orders", result.Erased)
	return reply(r, http.StatusOK, result)
}

type advanceResult struct {
	ServerTime order.Time `json:"server_time"`
}

func (a *api) advanceClock(ctx context.Context, r request) error {
	r.fields.Require("by")
	by := input.Get(r.fields, "by", input.ParseDuration)
	if err := r.fields.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.Feed.Context(), cancel)() // The feed closes first when the server stops.
	now, err := longJob(r, func() (order.Time, error) { return a.AdvanceClock(ctx, by) })
	if err != nil {
		return err
	}
	return reply(r, http.StatusOK, advanceResult{ServerTime: now})
}
