package redisq

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// open returns a client that connects on first use, and its address without credentials.
func (u redisURL) open() (client redis.UniversalClient, address string, err error) {
	var where string
	switch u.topology {
	case sentinel:
		client, where, err = u.openSentinel()
	case cluster:
		client, err = u.openCluster()
	default:
		client, where, err = u.openStandalone()
	}
	return client, u.scheme + string(u.topology) + "://" + strings.Join(u.hosts, ",") + where, err
}

// refusal hides go-redis's words if they could quote a password: the tail of one with an unescaped & reads as an option's name.
func (u redisURL) refusal(cause error) error {
	if u.query.Has("password") {
		return errors.New("the URL has an unexpected option or database number; a password needs percent-encoding, and goes in the query only with Sentinel")
	}
	return cause
}

func (u redisURL) openStandalone() (client redis.UniversalClient, where string, err error) {
	options, err := redis.ParseURL(u.withPath(u.path))
	if err != nil {
		return nil, "", u.refusal(err)
	}
	options.ContextTimeoutEnabled, options.DialerRetries = true, 1
	options.DialTimeout = cmp.Or(options.DialTimeout, exchangeTimeout)
	options.MaxRetries = cmp.Or(options.MaxRetries, 1)
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return redis.NewClient(options), fmt.Sprintf("/%d", options.DB), nil
}

var errReplicaReads = errors.New("the queue must be read from masters; drop the URL's replica and routing options")

func (u redisURL) openSentinel() (client redis.UniversalClient, where string, err error) {
	master, db := u.query.Get("master_name"), u.path
	if master == "" {
		master, db, _ = strings.Cut(u.path, "/")
	}
	if master == "" {
		return nil, "", errors.New("the URL names no master, as in redis+sentinel://host:26379/mymaster")
	}
	options, err := redis.ParseFailoverURL(u.withPath(db))
	if err != nil {
		return nil, "", u.refusal(err)
	}
	if options.ReplicaOnly || options.RouteByLatency || options.RouteRandomly {
		return nil, "", errReplicaReads
	}
	options.MasterName, options.SentinelAddrs = master, u.hosts
	options.ContextTimeoutEnabled, options.DialerRetries = true, 1
	options.ReadTimeout = cmp.Or(options.ReadTimeout, exchangeTimeout)
	options.MaxRetries = cmp.Or(options.MaxRetries, -1)
	verifyEachHost(options.TLSConfig)
	dialer := &net.Dialer{Timeout: cmp.Or(options.DialTimeout, exchangeTimeout)}
	options.Dialer = dialer.DialContext
	if options.TLSConfig != nil {
		options.Dialer = (&tls.Dialer{NetDialer: dialer, Config: options.TLSConfig}).DialContext
	}
	// This bounds the search for the master. go-redis gives a hung sentinel up only if that leaves time to
	// ask it twice and then all the others; with less, it would keep asking the same one for ever.
	options.DialTimeout = 5 * max(dialer.Timeout, options.ReadTimeout)
	return redis.NewFailoverClient(options), fmt.Sprintf("/%s/%d", master, options.DB), nil
}

func (u redisURL) openCluster() (redis.UniversalClient, error) {
	if u.path != "" && u.path != "0" {
		return nil, errors.New("a Cluster has only database 0; leave the URL's path out")
	}
	options, err := redis.ParseClusterURL(u.withPath(""))
	if err != nil {
		return nil, u.refusal(err)
	}
	if options.ReadOnly || options.RouteByLatency || options.RouteRandomly {
		return nil, errReplicaReads
	}
	options.Addrs = slices.Clone(u.hosts)
	options.ContextTimeoutEnabled, options.DialerRetries = true, 1
	options.DialTimeout = cmp.Or(options.DialTimeout, exchangeTimeout)
	// Reloading the slot map has no deadline but this, and may ask a hung node first.
	options.ReadTimeout = cmp.Or(options.ReadTimeout, exchangeTimeout)
	// Every command names its key, and routing policies would ask some node, maybe a hung one, about commands.
	options.DisableRoutingPolicies = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	// A lone host is often a managed service's one name, which its nodes' certificates carry.
	if len(u.hosts) > 1 {
		verifyEachHost(options.TLSConfig)
	}
	return redis.NewClusterClient(options), nil
}

// verifyEachHost holds a certificate to the host dialled. go-redis would hold all to the URL's first.
func verifyEachHost(config *tls.Config) {
	if config != nil {
		config.ServerName = ""
	}
}
