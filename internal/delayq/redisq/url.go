package redisq

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// topology is what follows redis or rediss in a URL's scheme.
type topology string

const (
	standalone topology = ""
	sentinel   topology = "+sentinel"
	cluster    topology = "+cluster"
)

// redisURL is a URL of any topology. Only the scheme and the hosts are read here: go-redis's
// parsers, which read the rest, know no +sentinel or +cluster and no list of hosts, and
// their errors can quote the password.
type redisURL struct {
	scheme   string // redis or rediss
	topology topology
	user     *url.Userinfo
	hosts    []string // each with its port
	path     string
	query    url.Values
}

var (
	// The groups are scheme, topology, login, hosts and the rest.
	redisURLPattern = regexp.MustCompile(`(?s)^((?i:rediss?))(\+sentinel|\+cluster)?://([^/?#]*@)?([^/?#]*)(.*)$`)
	errBadURL       = errors.New("not a valid URL; special characters in a password must be percent-encoded")
)

func parseRedisURL(raw string) (redisURL, error) {
	parts := redisURLPattern.FindStringSubmatch(raw)
	if parts == nil {
		return redisURL{}, errors.New("the URL must start with redis://, redis+sentinel:// or redis+cluster://, or with rediss in place of redis for TLS")
	}
	login, hosts, rest := parts[3], parts[4], parts[5]
	parsed, err := url.Parse("redis://" + login + "host" + rest)
	// An @ past the host, or a #, means that an unescaped password spilled into parts that errors quote.
	if err != nil || strings.ContainsAny(rest, "@#") {
		return redisURL{}, errBadURL
	}
	u := redisURL{scheme: strings.ToLower(parts[1]), topology: topology(parts[2]), user: parsed.User, path: strings.Trim(parsed.Path, "/")}
	if u.query, err = url.ParseQuery(parsed.RawQuery); err != nil {
		return redisURL{}, errBadURL
	}
	if u.topology == standalone && u.query.Has("master_name") {
		u.topology = sentinel
	} else if u.topology == standalone && u.query.Has("addr") {
		u.topology = cluster
	}
	for _, host := range append(strings.Split(hosts, ","), u.query["addr"]...) {
		if err := u.addHost(host); err != nil {
			return redisURL{}, err
		}
	}
	u.query.Del("addr")
	if u.topology == standalone && len(u.hosts) > 1 {
		return redisURL{}, errors.New("several hosts need redis+sentinel:// or redis+cluster://")
	}
	return u, nil
}

func (u *redisURL) addHost(host string) error {
	parsed, err := url.Parse("redis://" + host)
	if err != nil || parsed.User != nil {
		return errBadURL
	}
	if parsed.Hostname() == "" {
		return errors.New("the URL names no host")
	}
	port := "6379"
	if u.topology == sentinel {
		port = "26379"
	}
	port = cmp.Or(parsed.Port(), port)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return errors.New("a port must be 65535 at most")
	}
	u.hosts = append(u.hosts, net.JoinHostPort(parsed.Hostname(), port))
	return nil
}

// withPath spells the URL as go-redis reads it, with the first host alone.
func (u redisURL) withPath(path string) string {
	return (&url.URL{Scheme: u.scheme, User: u.user, Host: u.hosts[0], Path: path, RawQuery: u.query.Encode()}).String()
}

// secrets is a URL's passwords, longest first, as one may hold another.
type secrets []string

func (u redisURL) secrets() secrets {
	password, _ := u.user.Password()
	all := slices.DeleteFunc(append([]string{password}, u.query["password"]...), func(s string) bool { return s == "" })
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	return all
}

func (s secrets) hide(err error) error {
	for _, secret := range s {
		if strings.Contains(err.Error(), secret) {
			err = errors.New(strings.ReplaceAll(err.Error(), secret, "xxxxx"))
		}
	}
	return err
}
