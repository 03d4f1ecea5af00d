package orderfile

import (
	"fmt"
	"hash/maphash"

	"lapse/internal/order"
)

const (
	// maxRemembered keeps repeats within about 40 MB.
	maxRemembered = 1_500_000
	rowPerItem    = "the file seems to have a row for each item, so an amount may be one item's; export one row for each order, with its total"
)

// repeats finds ids that a file has twice. A dry run cannot learn that from
// the database, and a real run must give the same answers.
type repeats struct {
	seed maphash.Seed
	seen map[uint64]lastRow
}

type lastRow struct {
	line uint32
	// digest is odd for an open order. It is zero once two rows have differed, so that no further one matches.
	digest uint32
}

// conflict refuses all the rows of an id, as they differ.
type conflict struct {
	doubt Doubt
	// later and earlier are the messages for the row that shows it, and for those before.
	later, earlier string
}

func (c *conflict) Error() string { return c.later }

// check reports whether the same row came earlier. Unread cells count too: two items at one price differ only there.
func (r *repeats) check(found row, c order.Import) (repeated bool, refusal *conflict) {
	sum := maphash.Comparable(r.seed, c.Digest())
	for _, cell := range found.cells {
		if cell.field == "" && !cell.ignored && !cell.absent() {
			sum += maphash.Comparable(r.seed, [2]string{cell.name, cell.text})
		}
	}
	id, this := maphash.String(r.seed, c.ID), lastRow{uint32(found.line), uint32(sum)&^1 | 2}
	if c.Status == order.Pending {
		this.digest++
	}
	last, repeated := r.seen[id]
	if !repeated && len(r.seen) < maxRemembered {
		r.seen[id] = this
	}
	if !repeated || last.digest == this.digest {
		return repeated, nil
	}
	r.seen[id] = lastRow{line: this.line}
	also := func(line uint32) string { return fmt.Sprintf("id: %.64q is also on line %d, ", c.ID, line) }
	if last.digest%2 == 1 && c.Evidence != "" {
		return true, &conflict{ContradictedRows,
			fmt.Sprintf("%s, but line %d has %q as open; if that order is here, report its payment or cancel it", c.Evidence, last.line, c.ID),
			also(this.line) + "where " + c.Evidence}
	}
	return true, &conflict{RepeatedIDs, also(last.line) + "with other content; " + rowPerItem, also(this.line) + "with other content; " + rowPerItem}
}
