package client_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"lapse/client"
	"lapse/e2e/harness"
	"lapse/internal/order"
	"lapse/internal/testenv/fakepay"
	"lapse/internal/web/openapi"
	"lapse/internal/web/openapi/apitest"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

const hour = client.Duration(time.Hour)

func start(t *testing.T, options ...harness.Option) client.Client {
	t.Parallel()
	return client.Client{URL: harness.Start(t, append(options, harness.InTestMode())...).API.URL + "/", Key: harness.AdminKey, Transport: apitest.Transport(t)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func all[T any](rows iter.Seq2[T, error]) (list []T) {
	for row, err := range rows {
		list = append(list, must(row, err))
	}
	return list
}

func expect(t *testing.T, want string, got ...any) {
	t.Helper()
	if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func TestEveryCall(t *testing.T) {
	stripe := fakepay.Start(fakepay.StripeSession)
	t.Cleanup(stripe.Stop)
	c, ctx := start(t, harness.WithConfig(harness.NewFile(t, "lapse.yaml", "providers:\n  pay: "+stripe.Config()))), t.Context()
	const id = "订单/1 ?#%"
	o := must(c.CreateOrder(ctx, client.NewOrder{
		ID: id, Amount: 500, Currency: "EUR", Timeout: hour, Grace: new(client.Duration(0)), CustomerID: "u1", RemindBefore: []client.Duration{hour / 2},
		Items: []client.Item{{SKU: "tea"}}, Metadata: json.RawMessage(`{"n":9007199254740993}`), PartPayments: new(true),
	}))
	expect(t, `1 {"n":9007199254740993} true`, o.Items[0].Quantity, string(o.Metadata), must(c.Checkout(ctx, o.CheckoutToken)).Payable)
	expect(t, "[]", must(c.Patch(ctx, id, client.Patch{Items: []client.Item{}, IfVersion: 1})).Items)
	expect(t, "false", must(c.Confirm(ctx, id, client.Change{})).ConfirmedAt.IsZero())
	expect(t, "true", must(c.MoveDeadline(ctx, id, client.NewTerms{Deadline: client.Deadline{Timeout: 2 * hour}})).ConfirmedAt.IsZero())
	expect(t, "pending", must(c.Pay(ctx, id, client.NewPayment{PaymentID: "p/1", Amount: new(int64(200))})).Status)
	expect(t, "scheduled", must(c.SetTimer(ctx, id, "a/b", client.NewTimer{After: hour})).Status)
	expect(t, "1 <nil> 0", len(all(c.Timers(ctx, id))), c.DeleteTimer(ctx, id, "a/b"), len(all(c.Timers(ctx, id))))
	expect(t, "closed", must(c.Cancel(ctx, id, client.Change{})).Status)
	expect(t, "closed", must(c.CancelForBuyer(ctx, o.CheckoutToken)).Status)
	expect(t, "1", len(all(c.FlaggedPayments(ctx))))
	expect(t, "refunded", must(c.Resolve(ctx, id, "p/1", client.Refunded, "by hand")).Resolution)
	expect(t, "pending", must(c.Reopen(ctx, id, client.Deadline{ExpiresAt: time.Now().Add(time.Hour)})).Status)

	session := stripe.Open(900, "EUR")
	expect(t, "open", must(c.AddTrade(ctx, id, client.NewTrade{Provider: "pay", Reference: session})).Status)
	stripe.Pay(session)
	expect(t, "pending paid", must(c.Sync(ctx, id)).Status, all(c.Trades(ctx, id))[0].Status)
	expect(t, "pending", must(c.Refund(ctx, id, stripe.Trade(session).PaymentID, "")).Refund.Status)
	expect(t, "true", time.Until(must(c.Advance(ctx, 3*time.Hour))) > 2*time.Hour)
	expect(t, "timeout timeout succeeded 0", must(c.Order(ctx, id)).CloseReason, must(c.Cancel(ctx, id, client.Change{})).CloseReason, all(c.Payments(ctx, id))[1].Refund.Status, must(c.Status(ctx)).Pending)
	expect(t, "order.created 1", all(c.Events(ctx, id))[0].Type, len(all(c.Orders(ctx, client.OrderFilter{CustomerID: "u1", CreatedFrom: o.CreatedAt, Confirmed: new(false)}))))

	_, err := c.Pay(ctx, id, client.NewPayment{PaymentID: "late", Amount: new(int64(1))})
	problem, _ := errors.AsType[*client.Problem](err)
	expect(t, "409 order_closed closed late false", problem.Status, problem.Code, problem.Order.Status, problem.Payment.Outcome, problem.Repeated)
}

func TestCallsAboutMoneyThatNeedsAPerson(t *testing.T) {
	stripe := fakepay.Start(fakepay.StripeIntent)
	t.Cleanup(stripe.Stop)
	c, ctx := start(t, harness.WithConfig(harness.NewFile(t, "lapse.yaml", "providers:\n  pay: "+stripe.Config()))), t.Context()
	o := must(c.CreateOrder(ctx, client.NewOrder{Amount: 500, Currency: "EUR", Timeout: hour, PartPayments: new(true)}))
	trade := must(c.AddTrade(ctx, o.ID, client.NewTrade{Provider: "pay", Reference: "pi_mistyped"}))
	_, err := c.Sync(ctx, o.ID)
	expect(t, "503 pi_mistyped", client.StatusOf(err), all(c.UnknownTrades(ctx))[0].Reference)
	expect(t, "closed", must(c.CloseTrade(ctx, o.ID, trade.ID, client.TradeClosing{Force: true})).Status)

	intent := stripe.Open(900, "EUR")
	stripe.Pay(intent)
	notice := stripe.Notice(intent, fakepay.Genuine)
	post := must(http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"v1/providers/pay/notify", bytes.NewReader(notice.Body)))
	post.Header = notice.Header
	answer, err := c.Transport.RoundTrip(post)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	expect(t, "900 900 0", all(c.UnmatchedPayments(ctx))[0].Amount, must(c.DismissUnmatched(ctx, "pay", intent)).Amount, len(all(c.UnmatchedPayments(ctx))))

	must(c.Cancel(ctx, o.ID, client.Change{}))
	_, _ = c.Pay(ctx, o.ID, client.NewPayment{PaymentID: "deposit", Amount: new(int64(100))})
	_, err = c.RefundWith(ctx, o.ID, "deposit", client.Change{IfVersion: o.Version})
	expect(t, "true accepted", strings.Contains(err.Error(), "version"), must(c.ResolveWith(ctx, o.ID, "deposit", client.NewResolution{Resolution: client.Accepted, ForgiveBalance: true})).Resolution)
}

func TestARefundReachesTheLedger(t *testing.T) {
	stripe := fakepay.Start(fakepay.StripeIntent)
	t.Cleanup(stripe.Stop)
	c, ctx := start(t, harness.WithConfig(harness.NewFile(t, "lapse.yaml", "providers:\n  pay: "+stripe.Config()))), t.Context()
	intent := stripe.Open(500, "EUR")
	o := must(c.CreateOrder(ctx, client.NewOrder{Amount: 500, Currency: "EUR", Timeout: hour, Trades: []client.NewTrade{{Provider: "pay", Reference: intent}}}))
	stripe.Pay(intent)
	must(c.Sync(ctx, o.ID))
	expect(t, "pending", must(c.CreateRefund(ctx, o.ID, client.NewRefund{ID: "r/1", Amount: 120, Reason: "dented"})).Status)
	must(c.Advance(ctx, time.Second))
	rows := all(c.Ledger(ctx, client.LedgerFilter{Provider: "pay"}))
	expect(t, "succeeded 120 500 -120 r/1", all(c.Refunds(ctx, o.ID))[0].Status, must(c.Order(ctx, o.ID)).AmountRefunded, rows[0].Amount, rows[1].Amount, rows[1].RefundID)
}

func TestListsAndTheFeedCrossPages(t *testing.T) {
	c, ctx := start(t), t.Context()
	for range 130 {
		must(c.CreateOrder(ctx, client.NewOrder{Amount: 1, Currency: "EUR", Timeout: hour}))
	}
	pages := all(c.Feed(ctx, client.FeedOptions{}))
	expect(t, "130 2 30", len(all(c.Orders(ctx, client.OrderFilter{}))), len(pages), len(pages[1].Events))

	go func() { _, _ = c.Advance(ctx, 2*time.Hour) }()
	closed := map[string]int{}
	for page, err := range c.Feed(ctx, client.FeedOptions{After: pages[1].Next, Types: []client.EventType{client.OrderClosed, client.OrderPaid}, Follow: true}) {
		for _, event := range must(page, err).Events {
			closed[event.Data.Order.ID]++
		}
		if len(closed) == 130 {
			break
		}
	}
	expect(t, "1", slices.Max(slices.Collect(maps.Values(closed))))
}

// flaky lets each call through, and then replaces its reply with the next fault. Status 0 loses it.
type flaky struct {
	next   http.RoundTripper
	faults []int
	calls  int
}

func (f *flaky) RoundTrip(r *http.Request) (*http.Response, error) {
	reply, err := f.next.RoundTrip(r)
	if f.calls++; f.calls > len(f.faults) || err != nil {
		return reply, err
	}
	if reply.StatusCode, reply.Body = f.faults[f.calls-1], io.NopCloser(strings.NewReader("<html>")); reply.StatusCode == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	return reply, nil
}

func TestRetriesAreSafe(t *testing.T) {
	c, ctx := start(t), t.Context()
	with := func(faults ...int) (client.Client, *flaky) {
		other, transport := c, &flaky{next: c.Transport, faults: faults}
		other.Transport, other.Attempts = transport, 4
		return other, transport
	}
	retrying, transport := with(0, 503, 502)
	o := must(retrying.CreateOrder(ctx, client.NewOrder{Amount: 1, Currency: "EUR", Timeout: hour}))
	expect(t, "4 1", transport.calls, len(all(c.Orders(ctx, client.OrderFilter{}))))

	retrying, _ = with(0)
	_, err := retrying.Cancel(ctx, o.ID, client.Change{Note: "once"})
	retrying, _ = with(0)
	_, refusal := retrying.Reopen(ctx, o.ID, client.Deadline{Timeout: hour})
	problem, _ := errors.AsType[*client.Problem](refusal)
	expect(t, "<nil> order_pending true", err, problem.Code, problem.Repeated)

	for want, faults := range map[string][]int{"500 1": {500}, "302 1": {302}, "503 4": {503, 503, 503, 503}} {
		retrying, transport = with(faults...)
		_, err = retrying.Order(ctx, o.ID)
		expect(t, want, client.StatusOf(err), transport.calls)
	}
	retrying, transport = with(0)
	_, err = retrying.Advance(ctx, time.Second)
	expect(t, "true 1", err != nil, transport.calls)

	retrying, transport = with()
	retrying.Key += "\n"
	_, err = retrying.Order(ctx, o.ID)
	expect(t, "true 0", strings.Contains(err.Error(), "line break"), transport.calls)

	ended, end := context.WithCancel(ctx)
	end()
	_, err = c.Checkout(ended, o.CheckoutToken)
	expect(t, "true false", errors.Is(err, context.Canceled), strings.Contains(err.Error(), o.CheckoutToken))
}

func fieldsOf(kind reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(kind) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && !strings.HasPrefix(name, "checkout_") {
			names = append(names, name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func TestTheTypesHaveTheDocumentsFields(t *testing.T) {
	var document struct {
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}
	if err := json.Unmarshal(openapi.Document(), &document); err != nil {
		t.Fatal(err)
	}
	for schema, value := range map[string]any{
		"OrderFields": client.Order{}, "Item": client.Item{}, "Payment": client.Payment{}, "Trade": client.Trade{}, "Timer": client.Timer{}, "Checkout": client.Checkout{},
		"Event": client.Event{}, "CreateOrder": client.NewOrder{}, "PatchOrder": client.Patch{}, "PayOrder": client.NewPayment{}, "NewTerms": client.NewTerms{},
		"NewDeadline": client.Deadline{}, "NewTrade": client.NewTrade{}, "SetTimer": client.NewTimer{}, "ImportReport": client.ImportReport{},
		"UnmatchedPayment": client.UnmatchedPayment{}, "CloseTrade": client.TradeClosing{}, "OpenTrade": client.Opening{}, "Action": client.Action{},
		"CreateRefund": client.NewRefund{}, "Refund": client.OrderRefund{}, "Movement": client.Movement{},
		"Stock": client.Stock{}, "StockChange": client.StockChange{}, "StockTotals": client.StockTotals{}, "Shortage": client.Shortage{}, "ReachedLimit": client.ReachedLimit{},
	} {
		expect(t, fmt.Sprint(slices.Sorted(maps.Keys(document.Components.Schemas[schema].Properties))), fieldsOf(reflect.TypeOf(value)))
	}
	for _, kind := range order.EventTypes() {
		if !strings.Contains(string(must(os.ReadFile("events.go"))), `EventType = "`+string(kind)+`"`) {
			t.Errorf("there is no constant for %s", kind)
		}
	}
}
