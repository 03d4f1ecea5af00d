package main

import (
	"context"

	"lapse/internal/app"
	"lapse/internal/config"
)

type serveCommand struct {
	config.Flags
	Demo bool `env:"LAPSE_DEMO" help:"Add a demo shop at /demo, on a throwaway database unless one is named."`
}

func (c *serveCommand) Run(ctx context.Context, term terminal) error {
	server := app.Server{Version: version(), Out: term.out, Log: term.err}
	if c.Demo {
		return server.RunDemo(ctx, c.Flags)
	}
	settings, err := c.Settings()
	if err != nil {
		return err
	}
	return server.Run(ctx, settings)
}
