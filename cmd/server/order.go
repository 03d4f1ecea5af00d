package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"lapse/client"
)

type orderCommand struct {
	ID string `arg:"" help:"The order's id."`
	clientFlags
	jsonFlag
}

func (c *orderCommand) Run(ctx context.Context, term terminal) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	whole, err := readWholeOrder(ctx, server, c.ID)
	if err != nil {
		return err
	}
	if c.JSON {
		_, err = fmt.Fprintf(term.out, "%s\n", whole)
		return err
	}
	var story orderStory
	if err := json.Unmarshal(whole, &story); err != nil {
		return err
	}
	return story.print(term.out)
}

// readWholeOrder keeps the API's own JSON, with any fields that this release does not know.
func readWholeOrder(ctx context.Context, server client.Client, id string) ([]byte, error) {
	whole, err := client.Get[map[string]json.RawMessage](ctx, server, client.OrderPath(id))
	if err != nil {
		return nil, err
	}
	// The token can cancel the order, and this output gets pasted into tickets.
	delete(whole, "checkout_token")
	delete(whole, "checkout_url")
	for _, list := range []string{"payments", "refunds", "trades", "timers", "events"} {
		rows := []json.RawMessage{}
		for row, err := range client.List[json.RawMessage](ctx, server, client.OrderPath(id)+"/"+list, nil) {
			if rows = append(rows, row); err != nil {
				return nil, err
			}
		}
		if whole[list], err = json.Marshal(rows); err != nil {
			return nil, err
		}
	}
	return json.MarshalIndent(whole, "", "  ")
}

type orderStory struct {
	client.Order
	Payments []client.Payment
	Refunds  []client.OrderRefund
	Trades   []client.Trade
	Timers   []client.Timer
	Events   []client.Event
}

func (o *orderStory) print(out io.Writer) error {
	t := newTable(out)
	t.row("Order", o.ID)
	t.row("Status", phrase(string(o.Status), o.CloseReason, textIf(o.Status == client.Pending && !o.ConfirmedAt.IsZero(), "confirmed, so it has no deadline")))
	if o.Held != nil {
		t.row("Held", phrase(o.Held.Reason, "next check "+localTime(o.Held.NextCheckAt)))
	}
	t.row("Amount", phrase(money(o.Amount, o.Currency), textIf(o.AmountPaid > 0, money(o.AmountPaid, o.Currency)+" paid"),
		textIf(o.AmountRefunded > 0, money(o.AmountRefunded, o.Currency)+" refunded")))
	t.rowIfSet("For", o.Description)
	t.rowIfSet("Customer", o.CustomerID)
	t.rowIfSet("Policy", o.Policy)
	t.rowIfSet("Expires", textIf(o.ConfirmedAt.IsZero(), localTime(o.ExpiresAt)))
	t.rowIfSet("Closes", textIf(o.ConfirmedAt.IsZero() && !o.ClosesAt.Equal(o.ExpiresAt), localTime(o.ClosesAt)))
	for _, item := range o.Items {
		t.row("Item", phrase(fmt.Sprint(item.Quantity, " × ", item.SKU), item.Name))
	}
	for _, trade := range o.Trades {
		t.row("Trade", phrase(trade.Provider+" "+trade.Reference, trade.ID, trade.Status, trade.LastAnswer))
	}
	for _, payment := range o.Payments {
		t.row("Payment", describePayment(payment))
	}
	for _, r := range o.Refunds {
		t.row("Refund", phrase(r.ID, money(r.Amount, r.Currency)+" of "+r.PaymentID, r.Status, textIf(r.FinishedAt.IsZero(), "the money may still leave"), r.FailureReason))
	}
	for _, timer := range o.Timers {
		t.row("Timer", phrase(timer.Name, timer.Status, localTime(timer.At)))
	}
	t.row()
	for _, event := range o.Events {
		t.row(localTime(event.Timestamp), string(event.Type), describeEvent(event))
	}
	return t.Flush()
}

func describePayment(p client.Payment) string {
	text := phrase(p.PaymentID, money(p.Amount, p.Currency), p.Outcome, textIf(p.Flagged, "flagged"), textIf(p.Resolution != "", "resolved as "+string(p.Resolution)))
	return phrase(text, textIf(p.Adjustment != 0, "counts for "+money(p.Amount-p.Adjustment, p.Currency)), textIf(p.Disputed, "disputed"),
		textIf(p.HasRefunds, cmp.Or(textIf(p.AmountRefunded > 0, money(p.AmountRefunded, p.Currency)), "some")+" has gone back"))
}
