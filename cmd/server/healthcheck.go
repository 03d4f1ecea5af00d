package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"lapse/client"
	"lapse/internal/config"
)

// healthcheckCommand serves images that have no curl.
type healthcheckCommand struct{ config.ListenFlag }

func (c *healthcheckCommand) Run(ctx context.Context, term terminal) error {
	address, err := c.Address()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 6*time.Second)
	defer cancel()
	server := client.Client{URL: localURL(address), Transport: &http.Transport{}} // never through a proxy
	if err := server.Ready(ctx); err != nil {
		return fmt.Errorf("not ready: %w", err)
	}
	_, err = fmt.Fprintln(term.out, "ready")
	return err
}
