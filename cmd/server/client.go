package main

import (
	"errors"
	"net"
	"net/http"
	"time"

	"lapse/client"
	"lapse/internal/config"
)

// clientFlags is shared by the commands that call a running server.
type clientFlags struct {
	URL string `env:"LAPSE_URL" placeholder:"URL" help:"The server (default: the one on this machine, at LAPSE_LISTEN)."`
	config.KeyFlags
	Listen string `env:"LAPSE_LISTEN" default:"127.0.0.1:8080" hidden:""`
}

func (c *clientFlags) connect() (client.Client, error) {
	key, err := c.AdminKey()
	if err != nil || c.URL != "" {
		return newClient(c.URL, key), err
	}
	address, err := (&config.ListenFlag{Listen: c.Listen}).Address()
	return newClient(localURL(address), key), err
}

// newClient makes one attempt, because a person is waiting.
func newClient(url, key string) client.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableKeepAlives, transport.ResponseHeaderTimeout = true, 5*time.Minute
	return client.Client{URL: url, Key: key, Attempts: 1, Transport: transport}
}

// withKeyAdvice words a refused key for the command line.
func withKeyAdvice(err error) error {
	if client.StatusOf(err) == http.StatusUnauthorized {
		return errors.New("the server wants a valid admin key; give one with --key or LAPSE_KEY")
	}
	return err
}

// localURL is how this machine reaches a server that listens on address.
func localURL(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
