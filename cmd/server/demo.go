package main

import (
	"context"
	"fmt"

	"lapse/internal/demo"
	"lapse/internal/web"
)

// runDemo serves as usual, with settings that point at the demo's shop and with its page added.
func (c *serveCommand) runDemo(ctx context.Context, term terminal) error {
	address, err := demo.Address(c.Flags)
	if err != nil {
		return err
	}
	listener, err := listen(address)
	if err != nil {
		return err
	}
	defer listener.Close()
	setup, err := demo.Prepare(c.Flags, listener.Addr())
	if err != nil {
		return err
	}
	defer setup.Remove()

	return withInstance(ctx, setup.Settings, term, func(in *instance) error {
		page, err := demo.New(ctx, demo.Config{Setup: setup, Store: in.store, Queue: in.queue, Log: in.log})
		if err != nil {
			return unlessStopped(ctx, err)
		}
		defer page.Close()
		in.api.Pages["demo"], in.worker.Observe = page, page.Observe
		server := web.NewServer(in.api)
		server.Handler = page.RefuseOtherOrders(server.Handler)
		server.RegisterOnShutdown(page.Stop)
		fmt.Fprintf(term.out, "\nOpen the demo shop: %s/demo/\n\n", setup.URL)
		return in.serve(ctx, server, listener)
	})
}
