package database

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
)

// postgresURL splits a URL around its hosts. net/url cannot read every list of them, nor a socket's encoded directory.
var postgresURL = regexp.MustCompile(`^(\w+://(?:[^/?#]*@)?)((?:(?:\[[^\]/@]*\]|[\w.%-]+)?(?::\d+)?,?)*)(/.*)$`)

func parsePostgresURL(text string) (connector, error) {
	withoutHosts, hosts := text, ""
	if parts := postgresURL.FindStringSubmatch(text); parts != nil {
		// pgx would take what follows the first @ for the host, and quote it in errors.
		if strings.Count(parts[1], "@") > 1 {
			return nil, errors.New("has more than one @; write an @ in the user or password as %40")
		}
		withoutHosts, hosts = parts[1]+parts[3], parts[2]
	}
	parsed, err := parseServerURL(withoutHosts)
	if err != nil {
		return nil, err
	}
	config, err := pgx.ParseConfig(text)
	if err != nil {
		// pgx's own message quotes the URL.
		return nil, fmt.Errorf("is not a PostgreSQL URL that can be used: %w", cmp.Or(errors.Unwrap(err), errors.New("check its options")))
	}
	return postgresConnector(config, "postgres://"+cmp.Or(hosts, parsed.Host)+parsed.Path), nil
}
