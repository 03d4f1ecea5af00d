package database

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"
)

// mysqlDSN is the Go driver's own form, user:password@tcp(host)/database?options, to which some tools add a scheme.
var mysqlDSN = regexp.MustCompile(`^(mysql://|mariadb://)?(?:(.*)@)?(tcp|unix)\(([^()]*)\)(/[^@]*?(?:\?.*)?)?$`)

func isMySQLDSN(text string) bool {
	parts := mysqlDSN.FindStringSubmatch(text)
	if parts == nil {
		return false
	}
	_, password, _ := strings.Cut(parts[2], ":")
	return parts[1] != "" || !strings.HasPrefix(password, "//") // That would be another scheme.
}

// urlOfDSN rewrites a DSN as a URL.
func urlOfDSN(dsn string) string {
	parts := mysqlDSN.FindStringSubmatch(dsn)
	scheme, login, network, address, rest := parts[1], parts[2], parts[3], parts[4], parts[5]
	user, password, _ := strings.Cut(login, ":")
	if scheme != "" {
		user, password = unescapeIfValid(user), unescapeIfValid(password)
	}
	path, options, _ := strings.Cut(rest, "?")
	if network == "unix" {
		address, options = "", options+"&socket="+url.QueryEscape(address)
	}
	return "mysql://" + url.UserPassword(user, password).String() + "@" + address + path + "?" + options
}

func unescapeIfValid(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		return unescaped
	}
	return text
}

func parseMySQLURL(text string) (connector, error) {
	config, err := mysqlConfig(text)
	if err != nil {
		return nil, err
	}
	address := config.Addr
	if config.Net == "unix" {
		address = "unix(" + address + ")"
	}
	return mysqlConnector(config, "mysql://"+address+"/"+config.DBName), nil
}

func mysqlConfig(text string) (*mysqldriver.Config, error) {
	if isMySQLDSN(text) {
		text = urlOfDSN(text)
	}
	parsed, err := parseServerURL(text)
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(parsed.Host, "(),") || strings.Count(parsed.EscapedPath(), "/") > 1 {
		return nil, errors.New("must name one host and one database; give a socket as mysql://user@/database?socket=/path")
	}
	options := parsed.Query()
	socket, sslMode, sslCA := take(options, "socket", "unixsocket"), take(options, "sslmode"), take(options, "sslca")
	take(options, "charset", "collation") // Every session sets utf8mb4.
	if err := refuseForeignOptions(options); err != nil {
		return nil, err
	}
	config, err := mysqldriver.ParseDSN("/?" + options.Encode())
	if err != nil {
		return nil, fmt.Errorf("has an option that cannot be used: %w", err)
	}
	config.User, config.DBName = parsed.User.Username(), parsed.Path[1:]
	config.Passwd, _ = parsed.User.Password()
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(parsed.Hostname(), "localhost"), cmp.Or(parsed.Port(), "3306"))
	if socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	config.TLS = nil // made anew, for the real host's name
	return config, applySSLMode(config, sslMode, sslCA)
}

// take removes the options with these names and returns a value. Clients differ in case, dashes and underscores.
func take(options url.Values, names ...string) (value string) {
	separators := strings.NewReplacer("-", "", "_", "")
	for _, name := range names {
		for spelling := range options {
			if strings.EqualFold(separators.Replace(spelling), name) {
				value = options.Get(spelling)
				options.Del(spelling)
			}
		}
	}
	return value
}

// refuseForeignOptions stops what the driver would take for a session variable, and send after
// logging in. It quotes no name, as that may be the tail of a password.
func refuseForeignOptions(options url.Values) error {
	for name := range options {
		switch lower := strings.ToLower(name); {
		case lower == "user", lower == "password":
			return errors.New("has the user or password among its options; write mysql://user:password@host/database")
		case strings.Contains(lower, "ssl"), strings.Contains(lower, "tls") && name != "tls":
			return errors.New("has a TLS option that Lapse does not know; use ssl-mode and ssl-ca")
		case name == "strict": // The driver panics on it.
			return errors.New("has the option strict, which the driver has dropped; leave it out")
		}
	}
	return nil
}
