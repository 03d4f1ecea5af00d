package delayq

import (
	"runtime"
	"testing"
)

func liveHeapMB() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

func TestEmbeddedIsSmallAndGivesMemoryBack(t *testing.T) {
	// The map's tables are as full at this size as at a million.
	const count = 1_000_000 / 16
	q := NewEmbedded()
	before := liveHeapMB()
	must(t, q.Restore(t.Context(), numbered(count, epoch)))
	full := liveHeapMB() - before
	for next := epoch; next == epoch; {
		lease, err := q.Lease(t.Context(), LeaseRequest{Topic: topic, Now: epoch, Until: epoch + 1000, Limit: 1000})
		must(t, err)
		must(t, q.Settle(t.Context(), lease, nil))
		next = lease.Next
	}
	drained := liveHeapMB() - before
	wantContents(t, q)
	t.Logf("%.0f bytes an entry; %.2f MB left after the drain", full*1e6/count, drained)
	if full*1e6/count > 130 || drained > full/10 {
		t.Errorf("%d entries took %.1f MB, and left %.1f MB", count, full, drained)
	}
}
