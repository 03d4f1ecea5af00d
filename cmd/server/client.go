package main

import (
	"net"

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
		return client.Client{URL: c.URL, Key: key}, err
	}
	address, err := (&config.ListenFlag{Listen: c.Listen}).Address()
	return client.Client{URL: localURL(address), Key: key}, err
}

// localURL is how this machine reaches a server that listens on address.
func localURL(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}
