package redisq

import (
	"strings"
	"testing"

	"lapse/internal/delayq"
	"lapse/internal/testenv"
)

func TestASetUpSlipFailsTheQueueWithItsRemedy(t *testing.T) {
	restricted := testenv.StartRedis(t, "--user", "shop", "on", ">hunter2", "~*", "+@all", "-eval")
	node := testenv.StartCluster(t, 0).Masters()[0]
	for url, remedy := range map[string]string{
		"redis://shop:hunter2@" + restricted.Addr():                 "+eval",
		testenv.StartRedis(t, "--rename-command", "EVAL", "").URL(): "has no EVAL",
		restricted.URL() + "/99":                                    "no such database",
		node.URL():                                                  "redis+cluster://",
		node.URL() + "/1":                                           "redis+cluster://",
	} {
		q := openRedis(t, url, MaxShards)
		_, leaseErr := q.Lease(t.Context(), delayq.LeaseRequest{Topic: topic, Now: epoch, Until: epoch + 1, Limit: 1})
		_, sizeErr := q.Size(t.Context(), topic)
		for _, err := range []error{leaseErr, sizeErr} {
			if err == nil || !strings.Contains(err.Error(), remedy) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s gave %v, want %q", url, err, remedy)
			}
		}
	}
}
