package delayq

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The keys are long, so that the churn passes through many compactions.
func TestSortedSetAgreesWithAMapThroughChurnAndADrain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	set, want := newSortedSet(), map[string]float64{}
	for range 100_000 {
		n := random.IntN(20_000)
		key := strings.Repeat("k", n%100) + strconv.Itoa(n)
		if score, present := set.score(key); score != want[key] || present != (want[key] != 0) {
			t.Fatalf("%s has the score %v, want %v", key, score, want[key])
		}
		if random.IntN(2) == 0 {
			set.remove(key)
			delete(want, key)
		} else {
			want[key] = float64(1 + random.IntN(500))
			set.put(key, want[key])
		}
	}
	if live := len(strings.Join(slices.Collect(maps.Keys(want)), "")); len(set.keys) > 2*live {
		t.Errorf("%d bytes are kept for %d bytes of keys", len(set.keys), live)
	}

	inOrder := func(a, b string) int { return cmp.Or(cmp.Compare(want[a], want[b]), cmp.Compare(a, b)) }
	for _, wantKey := range slices.SortedFunc(maps.Keys(want), inOrder) {
		if key, score := set.first(); key != wantKey || score != want[key] {
			t.Fatalf("first is %s at %v, want %s at %v", key, score, wantKey, want[wantKey])
		}
		set.remove(wantKey)
	}
	if set.Len() != 0 || cap(set.members) > len(want)/4 {
		t.Errorf("after the drain, %d members are left, and room for %d of %d", set.Len(), cap(set.members), len(want))
	}
}
