package main

import (
	"context"
	"fmt"
	"strconv"

	"lapse/client"
)

type eventsCommand struct {
	Follow bool               `short:"f" help:"Wait for new events, through restarts of the server, until interrupted."`
	After  string             `placeholder:"CURSOR" help:"Start after this cursor, rather than at the oldest event."`
	Type   []client.EventType `placeholder:"TYPE" help:"Only these types, such as order.closed."`
	clientFlags
	jsonFlag
}

func (*eventsCommand) Help() string {
	return `Each event is one line, also with --json. At the end, the cursor to go on from is printed to standard error.`
}

func (c *eventsCommand) Run(ctx context.Context, term terminal) error {
	server, err := c.connect()
	if err != nil {
		return err
	}
	err = c.print(ctx, term, server)
	if c.After != "" && client.StatusOf(err) == 0 {
		fmt.Fprintln(term.err, "To go on from here: --after", c.After)
	}
	if c.Follow && ctx.Err() != nil {
		err = nil // An interrupt is how following ends.
	}
	return err
}

func (c *eventsCommand) print(ctx context.Context, term terminal, server client.Client) error {
	// Following retries for ever, so a wrong address would look like a quiet feed.
	if c.Follow {
		if err := c.tryFeed(ctx, server); err != nil {
			return err
		}
	}
	for page, err := range server.Feed(ctx, client.FeedOptions{After: c.After, Types: c.Type, Follow: c.Follow}) {
		if err != nil {
			return err
		}
		for _, e := range page.Events {
			line := string(e.Raw)
			if !c.JSON {
				line = printable(fmt.Sprintf("%s  %-22s  %s  %s", localTime(e.Timestamp), e.Type, e.Data.Order.ID, describeEvent(e)))
			}
			if _, err := fmt.Fprintln(term.out, line); err != nil {
				return err
			}
		}
		c.After = page.Next
	}
	return nil
}

// tryFeed reads one page, without retries, and drops it.
func (c *eventsCommand) tryFeed(ctx context.Context, server client.Client) error {
	for _, err := range server.Feed(ctx, client.FeedOptions{After: c.After, Types: c.Type}) {
		return err
	}
	return nil
}

func describeEvent(e client.Event) string {
	var about string
	switch data := e.Data; {
	case data.Payment != nil:
		about = describePayment(*data.Payment)
	case data.Trade != nil:
		about = data.Trade.Provider + " " + data.Trade.Reference
	case data.Timer != nil:
		about = data.Timer.Name
	case data.Reminder != nil:
		about = data.Reminder.Before + " before the deadline"
	case data.Order.Held != nil:
		about = data.Order.Held.Reason
	case e.Type == client.OrderClosed:
		about = data.Order.CloseReason
	}
	return phrase("by "+e.Actor+textIf(e.ActorName != "", " ("+e.ActorName+")"), about, textIf(e.Data.Note != "", strconv.Quote(e.Data.Note)))
}
