package faults

import (
	"os/exec"
	"strings"
	"syscall"
	"time"

	"lapse/e2e/faults/history"
	"lapse/e2e/harness"
)

func silenceDatabaseLink(in *instance) { in.databaseLink.silence() }

func (r *rig) leasedAndOpen(id string) bool { return r.leased(id) && r.is(id, "status = 'pending'") }

func killBeforeCommit(r *rig) (repair func()) {
	victim, _ := r.ambush(beforeCommit, silenceDatabaseLink, r.leasedAndOpen)
	victim.crash()
	return nil
}

func killBeforeSettling(r *rig) (repair func()) {
	victim, _ := r.ambush(beforeCommit, func(in *instance) { in.redisLink.silence() }, func(id string) bool {
		r.awaitTimeout(id)
		return r.leased(id)
	})
	victim.crash()
	return nil
}

// freezeWithLease lets the victim wake up to close an order that has since been closed and reopened.
func freezeWithLease(r *rig) (repair func()) {
	victim, id := r.ambush(beforeLocking, silenceDatabaseLink, r.leasedAndOpen)
	thaw := victim.freeze()
	r.awaitTimeout(id)
	r.insist(history.Request{Action: history.Reopen, OrderID: id}, 2*time.Second)
	return thaw
}

// freezeInTransaction stops the victim with the lock on the order that the others must close.
func freezeInTransaction(r *rig) (repair func()) {
	victim, id := r.ambush(beforeCommit, silenceDatabaseLink, func(id string) bool {
		return r.is(id, "status = 'pending'") && r.count("(SELECT id FROM orders WHERE id = '%s' FOR UPDATE SKIP LOCKED) AS unlocked", id) == 0
	})
	thaw := victim.freeze()
	r.awaitTimeout(id)
	return thaw
}

// freeze leaves what the instance was about to send held up in its link, until it is thawed.
func (in *instance) freeze() (thaw func()) {
	in.Signal(syscall.SIGSTOP)
	in.frozen = true
	return func() {
		in.restoreLinks()
		in.Signal(syscall.SIGCONT)
		in.frozen = false
	}
}

func restartEachInTurn(r *rig) (repair func()) {
	for _, in := range r.instances {
		in.stop()
		r.expectClosing()
		in.revive()
	}
	return nil
}

// killTheOnlyInstance leaves it down while orders fall due.
func killTheOnlyInstance(r *rig) (repair func()) {
	in := r.instances[0]
	in.crash()
	sleep(r.t.Context(), *timeToPay)
	return func() { in.revive() }
}

// missAPayCall has an order fall due while the only instance is down. The shop's pay call gets through only after the restart.
func missAPayCall(r *rig) (repair func()) {
	id, in := r.probe(2*time.Second), r.instances[0]
	in.crash()
	sleep(r.t.Context(), 4*time.Second)
	return func() {
		in.revive()
		sleep(r.t.Context(), time.Second)
		if paid := r.call(in.API, history.Request{Action: history.Pay, OrderID: id, PaymentID: "retried"}); paid.Order.Status != "paid" {
			r.t.Errorf("the pay call that the outage had turned away got %+v", paid)
		}
	}
}

// reloadSettings gives each instance a file that it must refuse, and then one with a new policy.
func reloadSettings(r *rig) (repair func()) {
	added := policies()[0]
	added.Policy = r.probeID()
	for _, in := range r.instances {
		r.config.Write(r.settings(added) + "  broken: {timeout: soon}\n")
		if log := in.Reload(); !strings.Contains(log, "not reloaded") {
			r.t.Errorf("a broken file was taken:\n%s", log)
		}
		r.config.Write(r.settings(append(policies(), added)...))
		in.Reload()
		create := history.Request{Action: history.Create, OrderID: r.probeID(), Terms: added}
		r.await("an order with the new policy", func() bool { return r.call(in.API, create).Succeeded() })
	}
	return nil
}

// upgradeFromRelease takes the steps of docs/operations.md.
func upgradeFromRelease(r *rig) (repair func()) {
	r.expectClosing()
	// The old instances leave refunds in flight, of which the provider has made some.
	defer loseProviderReplies(r)()
	migrate := exec.Command(harness.Binary(r.t), "migrate")
	migrate.Env = r.instances[0].Environ()
	if output, err := migrate.CombinedOutput(); err != nil {
		r.t.Fatalf("lapse migrate: %v\n%s", err, output)
	}
	for _, in := range r.instances {
		// It would close an order that today's rules hold.
		create := history.Request{Action: history.Create, OrderID: r.probeID(), ExpiresAt: r.deadline(time.Minute)}
		if r.call(in.API, create).Succeeded() || in.API.Ready().Err == nil {
			r.t.Error("an instance of the last release is not shut out")
		}
	}
	r.providers.isUpgraded = true
	r.config.Write(r.settings(policies()...))
	for _, in := range r.instances {
		in.stop()
		in.revive(currentVersion(r.t)...)
		r.expectClosing()
	}
	r.traffic.onlyReleasedFeatures.Store(false)
	return nil
}

// expectSkew has nothing to inject, as the rig's clocks differ from start to end.
func expectSkew(r *rig) (repair func()) {
	created := r.insist(history.Request{Action: history.Create, OrderID: r.probeID()}, probeTimeout)
	if ahead := time.Until(created.Order.CreatedAt); (ahead - r.skew).Abs() >= r.skew.Abs()/2 {
		r.t.Fatalf("the database's clock is %s ahead, want %s", ahead, r.skew)
	}
	r.awaitTimeout(created.OrderID)
	return nil
}
