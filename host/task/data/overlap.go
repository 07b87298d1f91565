package data

import (
	"math"
	"slices"
)

// pieces holds the sorted hashes of a split's rows, or of a text's lines or passages.
type pieces []uint64

// overlap compares the pieces of a held-out split with those of a split that it should be apart from.
type overlap struct {
	held, other tally
	identical   bool // but for their order
}

// tally counts the pieces on one side of an overlap.
type tally struct {
	total       int
	shared      int // are on the other side too
	once, twice int // distinct pieces that occur so often on this side
}

func overlapOf(held, other pieces) overlap {
	return overlap{held: held.tally(other), other: other.tally(held), identical: len(held) > 0 && slices.Equal(held, other)}
}

func (p pieces) tally(other pieces) tally {
	t := tally{total: len(p)}
	for len(p) > 0 {
		copies := 1
		for copies < len(p) && p[copies] == p[0] {
			copies++
		}
		for len(other) > 0 && other[0] < p[0] {
			other = other[1:]
		}
		if len(other) > 0 && other[0] == p[0] {
			t.shared += copies
		}
		switch copies {
		case 1:
			t.once++
		case 2:
			t.twice++
		}
		p = p[copies:]
	}
	return t
}

// large reports whether enough held-out pieces are shared to move a score.
func (o overlap) large() bool {
	const fewest = 4
	return o.held.shared >= fewest && 10*o.held.shared > o.held.total
}

// copied reports whether one side was plainly made from the other.
func (o overlap) copied() bool {
	return o.identical || o.large() && (o.held.takenFrom(o.other) || o.other.takenFrom(o.held))
}

// takenFrom tells copies from honest duplicates. Fresh data is new to a source about as often as the
// source's own pieces occur in it just once (the Good–Turing estimate). A copy has far fewer new pieces.
func (t tally) takenFrom(source tally) bool {
	const (
		leastUnique = 0.25 // below this share the data is so discrete that fresh pieces mostly repeat old ones too
		deviations  = 5
	)
	m, n := float64(t.total), float64(source.total)
	unique := float64(source.once) / (n + 1)
	expected, found := m*unique, float64(t.total-t.shared)
	// The variance of the count, plus that of the estimate.
	variance := expected*(1-unique) + m*m/(n*n)*(float64(source.once)*(1-unique)+2*float64(source.twice))
	return unique >= leastUnique && found < expected/2 && expected-found > deviations*math.Sqrt(variance)
}
