package delayq

import (
	"bytes"
	"container/heap"
	"hash/maphash"
	"slices"
)

// minCompaction is the bytes of removed keys that are not worth giving back.
const minCompaction = 4 << 10

// sortedSet orders keys as Redis does: by score, then by key. Nothing in it is a string or a pointer.
// The collector would otherwise walk a million members at each cycle, and checkout would feel it.
type sortedSet struct {
	members  []member
	heap     []int32 // indexes of members
	byDigest map[digest]int32
	keys     []byte // every member's key, end to end
	removed  int    // how much of keys belongs to no member
	seeds    [2]maphash.Seed
}

type member struct {
	score            float64
	keyAt            int
	keyBytes, heapAt int32
}

// digest stands for a key. At 128 bits, two alike are rarer than a fault in the memory that holds them.
type digest [2]uint64

func newSortedSet() *sortedSet {
	return &sortedSet{byDigest: map[digest]int32{}, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
}

func (s *sortedSet) digest(key []byte) digest {
	return digest{maphash.Bytes(s.seeds[0], key), maphash.Bytes(s.seeds[1], key)}
}

func (s *sortedSet) key(m *member) []byte { return s.keys[m.keyAt:][:m.keyBytes] }

// first needs a set that is not empty.
func (s *sortedSet) first() (key string, score float64) {
	m := &s.members[s.heap[0]]
	return string(s.key(m)), m.score
}

func (s *sortedSet) score(key string) (score float64, present bool) {
	i, present := s.byDigest[s.digest([]byte(key))]
	if !present {
		return 0, false
	}
	return s.members[i].score, true
}

// put adds or moves a key.
func (s *sortedSet) put(key string, score float64) {
	digest := s.digest([]byte(key))
	i, present := s.byDigest[digest]
	if !present {
		i = int32(len(s.members))
		s.members = append(s.members, member{keyAt: len(s.keys), keyBytes: int32(len(key)), heapAt: i})
		s.heap, s.keys, s.byDigest[digest] = append(s.heap, i), append(s.keys, key...), i
	}
	s.members[i].score = score
	heap.Fix(s, int(s.members[i].heapAt))
}

func (s *sortedSet) remove(key string) {
	digest := s.digest([]byte(key))
	i, present := s.byDigest[digest]
	if !present {
		return
	}
	heap.Remove(s, int(s.members[i].heapAt))
	delete(s.byDigest, digest)
	// The last member fills the gap.
	last := len(s.members) - 1
	if moved := s.members[last]; int(i) != last {
		s.members[i], s.heap[moved.heapAt], s.byDigest[s.digest(s.key(&moved))] = moved, i, i
	}
	s.members = s.members[:last]
	if s.removed += len(key); s.removed > max(minCompaction, len(s.keys)/2) {
		s.compact()
	}
}

// compact gives memory back, as neither maps nor slices do by themselves.
func (s *sortedSet) compact() {
	keys := make([]byte, 0, len(s.keys)-s.removed)
	for i := range s.members {
		m := &s.members[i]
		key := s.key(m)
		m.keyAt = len(keys)
		keys = append(keys, key...)
	}
	s.keys, s.removed = keys, 0
	if len(s.members) > cap(s.members)/8 {
		return
	}
	s.members, s.heap = slices.Clone(s.members), slices.Clone(s.heap)
	s.byDigest = make(map[digest]int32, len(s.members))
	for i := range s.members {
		s.byDigest[s.digest(s.key(&s.members[i]))] = int32(i)
	}
}

// The rest is for container/heap.

func (s *sortedSet) Len() int { return len(s.heap) }

func (s *sortedSet) Less(i, j int) bool {
	a, b := &s.members[s.heap[i]], &s.members[s.heap[j]]
	return a.score < b.score || a.score == b.score && bytes.Compare(s.key(a), s.key(b)) < 0
}

func (s *sortedSet) Swap(i, j int) {
	s.heap[i], s.heap[j] = s.heap[j], s.heap[i]
	s.members[s.heap[i]].heapAt, s.members[s.heap[j]].heapAt = int32(i), int32(j)
}

func (*sortedSet) Push(any) { panic("put adds members itself") }

func (s *sortedSet) Pop() any {
	s.heap = s.heap[:len(s.heap)-1]
	return nil
}
