package redisq

import (
	"lapse/internal/delayq"

	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"lapse/internal/testenv"
)

func TestRedisURLs(t *testing.T) {
	for url, want := range map[string]struct {
		address string
		shards  int
	}{
		"rediss://user:secret@127.0.0.1/3":                          {"rediss://127.0.0.1:6379/3", 1},
		"redis+sentinel://u:secret@a,b:1/shop":                      {"redis+sentinel://a:26379,b:1/shop/0", 1},
		"rediss+sentinel://[::1]:1,[::1]:2/shop/4?password=secret":  {"rediss+sentinel://[::1]:1,[::1]:2/shop/4", 1},
		"redis://a:1/2?master_name=shop&addr=b:2&password=secret":   {"redis+sentinel://a:1,b:2/shop/2", 1},
		"redis+cluster://:sec,ret@a,b:1":                            {"redis+cluster://a:6379,b:1", 16},
		"rediss://u:secret@a:1?addr=b:2&addr=c:3&read_timeout=0.5s": {"rediss+cluster://a:1,b:2,c:3", 16},
	} {
		if q := openRedis(t, url, 0); q.String() != want.address || q.shards != want.shards {
			t.Errorf("%s is %s with %d shards, want %v", url, q, q.shards, want)
		}
	}
}

func TestSentinelConformanceAndPasswords(t *testing.T) {
	t.Parallel()
	servers := testenv.StartSentinel(t)
	for name, test := range conformance {
		t.Run(name, func(t *testing.T) { test(t, openRedis(t, servers.URL()+"/2", 0)) })
	}

	// Lapse's own users, so that the servers still let each other in.
	addUser := func(server *redis.Client, name, password string) {
		must(t, server.Do(t.Context(), "acl", "setuser", name, "on", ">"+password, "~*", "&*", "+@all").Err())
	}
	addUser(servers.Master().Client(), "data", "hunter1")
	for _, watcher := range servers.Sentinels() {
		addUser(watcher.Client(), "watch", "hunter2")
	}
	schedule := func(forSentinel, forMaster string) error {
		url := strings.Replace(servers.URL(), "//", "//watch:"+forSentinel+"@", 1) + "?username=data&password=" + forMaster
		return openRedis(t, url, 0).Schedule(t.Context(), []delayq.Entry{at("a", 0)})
	}
	must(t, schedule("hunter2", "hunter1"))
	for _, err := range []error{schedule("hunter1", "hunter1"), schedule("hunter2", "hunter2")} {
		if err == nil || strings.Contains(err.Error(), "hunter") || !strings.Contains(err.Error(), "WRONGPASS") {
			t.Errorf("with a wrong password: %v", err)
		}
	}
}
