package delayq

import "github.com/tidwall/btree"

// sortedSet orders keys as Redis does: by score, then by key.
type sortedSet struct {
	// scores is a tree too, because a Go map never gives memory back after a sale.
	scores  btree.Map[string, float64]
	members *btree.BTreeG[member]
}

type member struct {
	score float64
	key   string
}

func newSortedSet() *sortedSet {
	less := func(a, b member) bool { return a.score < b.score || a.score == b.score && a.key < b.key }
	return &sortedSet{members: btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})}
}

// put adds or moves a key, or removes it if score is 0.
func (s *sortedSet) put(key string, score float64) {
	if old, present := s.scores.Delete(key); present {
		s.members.Delete(member{old, key})
	}
	if score != 0 {
		s.scores.Set(key, score)
		s.members.Set(member{score, key})
	}
}
