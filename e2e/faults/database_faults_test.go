package faults

import (
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
	"lapse/internal/testenv"
)

// expectRefusals proves that every instance owns up to an outage, in its status and to a writer.
func (r *rig) expectRefusals() {
	var asking sync.WaitGroup
	for _, in := range r.instances {
		request := history.Request{Action: history.Create, OrderID: r.probeID(), ExpiresAt: r.deadline(probeTimeout)}
		asking.Go(func() {
			if call := r.call(in.API, request); call.Status != http.StatusServiceUnavailable {
				r.t.Errorf("a create without a database was answered %d, want 503", call.Status)
			}
		})
		asking.Go(func() {
			if reply := r.status(in.API); reply.Status != http.StatusServiceUnavailable {
				r.t.Errorf("status without a database is %+v, want 503", reply)
			}
		})
	}
	asking.Wait()
}

func crashDatabase(r *rig) (repair func()) {
	r.databaseServer.Stop()
	r.expectRefusals()
	sleep(r.t.Context(), *timeToPay) // Orders fall due meanwhile.
	return func() { must(r.t, r.databaseServer.Start()) }
}

// failOverDatabase crashes the primary under load. The standby has every commit that was acknowledged.
func failOverDatabase(r *rig) (repair func()) {
	r.pair.CrashPrimary()
	r.expectRefusals()
	r.pair.Promote()
	r.expectClosing()
	return r.pair.RebuildStandby
}

func silenceDatabase(r *rig) (repair func()) {
	for _, in := range r.instances {
		in.databaseLink.silence()
	}
	r.expectRefusals()
	return func() {
		for _, in := range r.instances {
			in.restoreLinks()
		}
	}
}

// loseCommitReplies strikes a timeout and then a payment. Both commit, and the instance cannot know.
func loseCommitReplies(r *rig) (repair func()) {
	victim, _ := r.ambush(beforeCommit, func(in *instance) { in.databaseLink.cutAtReplies() }, func(id string) bool {
		r.awaitTimeout(id)
		return true
	})
	r.await("a reply to be dropped", func() bool { return victim.databaseLink.droppedReplies() > 0 })
	for _, in := range r.instances {
		in.restoreLinks()
	}

	payer := r.instances[0]
	if payer == victim {
		payer = r.instances[1]
	}
	// The payer never learns that it may withdraw the entry, which so stays in Redis until it is due.
	payment := history.Request{Action: history.Pay, OrderID: r.probe(10 * time.Second), PaymentID: "reply-lost"}
	payer.databaseLink.setTrap(&trap{[]string{payment.PaymentID, "order.paid"}, payer.databaseLink.cutAtReplies})
	if call := r.call(payer.API, payment); call.Status != http.StatusServiceUnavailable {
		r.t.Errorf("a payment whose COMMIT got no reply was answered %d, want 503", call.Status)
	}
	r.await("the payment to have been committed", func() bool { return r.count("payments WHERE order_id = '%s'", payment.OrderID) == 1 })
	payer.restoreLinks()
	r.await("an answer to the repeated payment", func() bool { return !r.call(payer.API, payment).Unknown() })
	return nil
}

// poisonRow makes the database refuse to change one order, which falls due together with others.
func poisonRow(r *rig) (repair func()) {
	const shown = 3 * time.Second
	poisoned := r.probeID()
	drop := []string{"DROP TRIGGER poison"}
	if r.database.Kind == testenv.Postgres {
		r.exec("CREATE FUNCTION poison() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'poisoned'; END $$",
			fmt.Sprintf("CREATE TRIGGER poison BEFORE UPDATE ON orders FOR EACH ROW WHEN (OLD.id = '%s') EXECUTE FUNCTION poison()", poisoned))
		drop = []string{"DROP TRIGGER poison ON orders", "DROP FUNCTION poison"}
	} else {
		r.exec(fmt.Sprintf("CREATE TRIGGER poison BEFORE UPDATE ON orders FOR EACH ROW IF OLD.id = '%s' THEN SIGNAL SQLSTATE '45000'; END IF", poisoned))
	}
	due := r.insist(history.Request{Action: history.Create, OrderID: poisoned}, 2*time.Second).ExpiresAt
	var neighbours []string
	for range 4 {
		call := r.call(r.client(0), history.Request{Action: history.Create, OrderID: r.probeID(), ExpiresAt: due})
		if call.Status == http.StatusCreated {
			neighbours = append(neighbours, call.OrderID)
		}
	}
	for _, id := range neighbours {
		r.awaitTimeout(id)
	}
	for _, in := range r.instances {
		r.await("status and metrics to show the stuck order", func() bool {
			return r.status(in.API).Value.OldestOverdueMS >= shown.Milliseconds() && in.API.Metric(oldestOverdueMetric) >= shown.Seconds()
		})
	}
	r.expectClosing()
	if !r.is(poisoned, "status = 'pending'") {
		r.t.Fatal("the trigger did not keep its order open")
	}
	return func() { r.exec(drop...) }
}

// fillDisk sets a file size limit, under which every write fails.
func fillDisk(r *rig) (repair func()) {
	in := r.instances[0]
	limit := func(bytes string) {
		prlimit := exec.Command(testenv.Require(r.t, "prlimit", "util-linux"), "--pid", strconv.Itoa(in.Pid()), "--fsize="+bytes+":")
		if output, err := prlimit.CombinedOutput(); err != nil {
			r.t.Fatalf("prlimit: %v: %s", err, output)
		}
	}
	r.probe(4 * probeTimeout)
	limit("0")
	request := history.Request{Action: history.Create, OrderID: r.probeID(), ExpiresAt: r.deadline(time.Minute)}
	if call := r.call(in.API, request); call.Status != http.StatusServiceUnavailable {
		r.t.Errorf("a create on a full disk was answered %d, want 503", call.Status)
	}
	in.API.AwaitStatus("status to show that orders are stuck", func(s harness.Status) bool { return s.OldestOverdueMS >= 3000 })
	return func() { limit("unlimited") }
}
