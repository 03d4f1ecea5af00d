package main

import (
	"context"
	"os"

	"github.com/alecthomas/kong"

	"lapse/internal/app"
	"lapse/internal/config"
)

type serveCommand struct {
	config.Flags
	Demo bool `env:"LAPSE_DEMO" help:"Add a demo shop at /demo, on a throwaway database unless one is named."`
}

func (c *serveCommand) Run(ctx context.Context, term terminal, cli *kong.Context) error {
	server := app.Server{
		Version: version(), Out: term.out, Log: term.err, Warnings: config.UnknownVariables(os.Environ(), variablesOf(cli.Model.Node)),
	}
	if c.Demo {
		return server.RunDemo(ctx, c.Flags)
	}
	settings, err := c.Settings()
	if err != nil {
		return err
	}
	return server.Run(ctx, settings)
}

// variablesOf lists the environment variables that a command and those below it read.
func variablesOf(command *kong.Node) (names []string) {
	for _, flag := range command.Flags {
		names = append(names, flag.Envs...)
	}
	for _, child := range command.Children {
		names = append(names, variablesOf(child)...)
	}
	return names
}
