package database

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func mustParsePostgres(t *testing.T, url string) *pgx.ConnConfig {
	t.Helper()
	config, err := pgx.ParseConfig(url)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestPastedMySQLURLs(t *testing.T) {
	for url, want := range map[string]string{
		"mysql://u:p%40ss@h/db":                    "u p@ss tcp h:3306 db",
		"u:p@tcp(h)/db":                            "u p tcp h:3306 db",
		"postgres:p@ss/#?%41@tcp([::1]:33)/db":     "postgres p@ss/#?%41 tcp [::1]:33 db",
		"mysql:p@tcp(h:33)/db?charset=a,b":         "mysql p tcp h:33 db",
		"mysql://u:p%40ss@tcp(h:33)/db":            "u p@ss tcp h:33 db",
		"mariadb://u:100%@tcp(h)/db":               "u 100% tcp h:3306 db",
		"u@unix(/run/my sql.sock)/db?timeout=1s":   "u  unix /run/my sql.sock db",
		"mysql://u:p@/db?unix_socket=/run/my.sock": "u p unix /run/my.sock db",
	} {
		c, err := mysqlConfig(url)
		if err != nil || KindOf(url) != MySQL {
			t.Errorf("%s is of the kind %q, and gave %v", url, KindOf(url), err)
		} else if got := strings.Join([]string{c.User, c.Passwd, c.Net, c.Addr, c.DBName}, " "); got != want || len(c.Params) > 0 {
			t.Errorf("%s gave %q with %v, want %q", url, got, c.Params, want)
		}
	}
}

func TestPostgresHostListsAreAccepted(t *testing.T) {
	for _, hosts := range []string{"a:5433,b", "[::1]:5433,[::2]", "%2Frun%2Fpostgresql"} {
		if err := CheckURL("postgres://u:p@" + hosts + "/db"); err != nil {
			t.Errorf("%s: %v", hosts, err)
		}
	}
}

func TestURLsThatCannotWorkAreRefusedWithoutConnecting(t *testing.T) {
	for url, want := range map[string]string{
		"u:hunter2@tcp(h)":                                  "name of a database",
		"u:hunter2@tcp(h:port)/db":                          "not a valid URL",
		"u:hunter2@h/db":                                    "must start with",
		"oracle://u:hunter2@tcp(h)/db":                      "must start with",
		"jdbc:mysql://h/db?password=hunter2":                "must start with",
		"mysql://u:hunter2@/run/my.sock/db":                 "?socket=",
		"mysql://u:hunter2@(/run/my.sock)/db":               "?socket=",
		"mysql://u:hunter2@a,b/db":                          "one host",
		"mysql://h/db?user=u&password=hunter2":              "user:password@",
		"mysql://u:hunter2@h/db?useSSL=true":                "ssl-mode",
		"mysql://u:hunter2@h/db?ssl-mode=maybe":             "VERIFY_IDENTITY",
		"mysql://u:hunter2@h/db?ssl-mode=REQUIRED&tls=true": "leave tls out",
		"mysql://u:hunter2@h/db?ssl-ca=missing.pem":         "ssl-ca",
		"mysql://u:hunter2@h/db?strict=true":                "strict",
		"postgres://u:a@hunter2@h/db":                       "%40",
		"postgres://u:hunter2/x?y@h/db":                     "not a valid URL",
		"postgres://u:a,hunter2/x@h/db":                     "not a valid URL",
		"postgres://u:hunter2@h/db?sslmode=REQUIRED":        "sslmode",
	} {
		if err := CheckURL(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v, want %q", url, err, want)
		}
	}
}
