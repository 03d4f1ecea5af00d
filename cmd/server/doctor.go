package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"lapse/internal/app/doctor"
	"lapse/internal/config"
)

type doctorCommand struct {
	config.Flags
	URL     string `env:"LAPSE_URL" placeholder:"URL" help:"A running server to ask as well (default: the one on this machine, at LAPSE_LISTEN)."`
	Key     string `env:"LAPSE_KEY" placeholder:"KEY" help:"An admin key for it (default: the first of LAPSE_ADMIN_KEYS)."`
	KeyFile string `env:"LAPSE_KEY_FILE" hidden:""`
	jsonFlag
}

func (*doctorCommand) Help() string {
	return `Run it with the server's own settings, before the first start or beside a running server. It changes nothing, and exits 1 if a check fails.

The shop's URLs each get two messages of the type "test": one signed, and one not.`
}

func (c *doctorCommand) Run(ctx context.Context, term terminal, cli *kong.Context) error {
	findings := c.examine(ctx, config.UnknownVariables(os.Environ(), variablesOf(cli.Model.Node)))
	failed := slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Failed })
	var err error
	if c.JSON {
		err = printJSON(term.out, struct {
			OK       bool             `json:"ok"`
			Findings []doctor.Finding `json:"findings"`
		}{!failed, findings})
	} else {
		t := newTable(term.out)
		for _, finding := range findings {
			t.row(string(finding.Level), finding.Subject, finding.Detail)
		}
		err = t.Flush()
	}
	if err == nil && failed {
		err = errors.New("a check has failed")
	}
	return err
}

func (c *doctorCommand) examine(ctx context.Context, warnings []string) []doctor.Finding {
	about := func(level doctor.Level, detail string) doctor.Finding {
		return doctor.Finding{Level: level, Subject: "settings", Detail: detail}
	}
	findings := []doctor.Finding{about(doctor.OK, "This command's flags and environment are valid")}
	settings, err := c.Settings()
	if err != nil {
		findings[0] = about(doctor.Failed, err.Error())
	} else {
		warnings = append(warnings, settings.Warnings()...)
	}
	for _, warning := range warnings {
		findings = append(findings, about(doctor.Warning, warning))
	}
	if err != nil {
		return findings
	}
	level, detail := c.askServer(ctx, settings)
	return append(append(findings, doctor.Finding{Level: level, Subject: "server", Detail: detail}), doctor.Examine(ctx, settings)...)
}

func (c *doctorCommand) askServer(ctx context.Context, settings config.Settings) (doctor.Level, string) {
	ctx, cancel := context.WithTimeout(ctx, 12*time.Second)
	defer cancel()
	keys := config.KeyFlags{Key: c.Key, KeyFile: c.KeyFile, AdminKeys: c.AdminKeys, AdminKeysFile: c.AdminKeysFile}
	server, err := (&clientFlags{URL: c.URL, KeyFlags: keys, Listen: c.Listen}).connect()
	if err != nil {
		return doctor.Failed, err.Error()
	}
	switch err := server.Ready(ctx); {
	case c.URL == "" && errors.Is(err, syscall.ECONNREFUSED):
		return doctor.OK, "None answers at " + server.URL + ", so only the settings are tried"
	case err != nil:
		return doctor.Failed, "Lapse is not ready there, or another program has its port: " + err.Error()
	}
	status, err := server.Status(ctx)
	switch {
	case err != nil:
		return doctor.Warning, "It is ready, but gives no status: " + withKeyAdvice(err).Error()
	case status.PaymentCheck != (settings.PaymentCheck.URL != "") || status.Webhooks != (len(settings.Endpoints) > 0) ||
		len(status.Providers) < len(settings.Providers) || (status.Queue.Backend == "redis") != (settings.Redis.URL != "") || server.Key != "" && len(settings.Keys) == 0:
		return doctor.Warning, "It runs with other settings than those that are tried here; give this command the server's environment"
	case status.Paused || status.OldestOverdueMS > onTimeMS:
		return doctor.Warning, "Closing is " + closingState(status)
	}
	return doctor.OK, "It is ready, and closing is on time"
}
