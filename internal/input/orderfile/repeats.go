package orderfile

import (
	"errors"
	"fmt"
	"hash/maphash"

	"lapse/internal/order"
)

// maxRemembered keeps repeats within about 40 MB.
const maxRemembered = 1_500_000

// repeats finds ids that a file has twice. A dry run cannot learn that from
// the database, and a real run must give the same answers.
type repeats struct {
	seed maphash.Seed
	seen map[uint64]firstRow
	full bool
	// contradicted is true once a row has said paid or closed of an id that came as open.
	contradicted bool
}

// firstRow's digest has openBit set if the row is of an open order.
type firstRow struct{ line, digest uint32 }

const openBit = 1

// contradiction is a row that says paid or closed, after one that gave the order as open.
type contradiction struct {
	id, evidence string
	openLine     int
}

func (c *contradiction) Error() string {
	return fmt.Sprintf("%s, but line %d has %q as open; if that order is here, report its payment or cancel it", c.evidence, c.openLine, c.id)
}

func newRepeats() *repeats { return &repeats{seed: maphash.MakeSeed(), seen: map[uint64]firstRow{}} }

// check reports whether the same row came earlier, and refuses another with its id.
func (r *repeats) check(line int, command order.Import) (repeated bool, err error) {
	id, digest := maphash.String(r.seed, command.ID), uint32(maphash.Comparable(r.seed, command.Digest()))
	digest &^= openBit
	if command.Status == order.Pending {
		digest |= openBit
	}
	first, repeated := r.seen[id]
	switch {
	case repeated && first.digest&openBit != 0 && command.Status != order.Pending:
		// From now on, a copy of the open row is refused too.
		r.seen[id], r.contradicted = firstRow{uint32(line), digest}, true
		return true, &contradiction{command.ID, command.Evidence, int(first.line)}
	case repeated && first.digest != digest:
		return true, fmt.Errorf("id: %q is also on line %d, with other content", command.ID, first.line)
	case repeated:
	case len(r.seen) < maxRemembered:
		r.seen[id] = firstRow{uint32(line), digest}
	default:
		r.full = true
	}
	return repeated, nil
}

// withdrawContradicted fails the unsent rows that give as open what the last row says is not.
func withdrawContradicted(batch []entry) {
	last := &batch[len(batch)-1]
	found, ok := errors.AsType[*contradiction](last.fault)
	if !ok {
		return
	}
	for i := range batch {
		if e := &batch[i]; e.fault == nil && e.command.ID == found.id {
			e.fault = fmt.Errorf("id: %q is also on line %d, where %s", found.id, last.line, found.evidence)
		}
	}
}
