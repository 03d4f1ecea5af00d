package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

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
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, localURL(address)+"/readyz", nil)
	if err != nil {
		return err
	}
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	reply, err := direct.Do(request)
	if err != nil {
		return fmt.Errorf("not ready: %w", err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("not ready: the server answered %s", reply.Status)
	}
	_, err = fmt.Fprintln(term.out, "ready")
	return err
}
