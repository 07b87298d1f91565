package kernel

import (
	"slices"
	"sync/atomic"
)

// backlog is the pieces of one worker's share that nobody has begun. Cores seldom run equally fast,
// so its owner takes them from the front, and workers that have finished take them from the back.
// Each takes half of what is left: pieces are large at first, and all workers end together.
type backlog struct {
	ends atomic.Uint64
	_    [lineBytes - 8]byte
}

func packEnds(s span) uint64 { return uint64(s.from)<<32 | uint64(s.to) }

func (b *backlog) reset(pieces span) { b.ends.Store(packEnds(pieces)) }

// take returns some pieces, or none once all are taken, and those that the next call is likely to get.
func (b *backlog) take(fromBack bool) (taken, next span) {
	for {
		ends := b.ends.Load()
		taken, left := halve(span{int(ends >> 32), int(uint32(ends))}, fromBack)
		if taken.len() == 0 || b.ends.CompareAndSwap(ends, packEnds(left)) {
			next, _ = halve(left, fromBack)
			return taken, next
		}
	}
}

// halve cuts the larger half off one end.
func halve(s span, fromBack bool) (half, rest span) {
	count := ceilDiv(s.len(), 2)
	if fromBack {
		return span{s.to - count, s.to}, span{s.from, s.to - count}
	}
	return span{s.from, s.from + count}, span{s.from + count, s.to}
}

// Pieces assigns numbered pieces of work to the workers of a Job, and lets them help each other out.
// So a piece's result must not depend on its worker, or on the pieces that come with it.
type Pieces struct {
	backlogs []backlog
}

// Assign gives each worker its Share of so many pieces.
func (p *Pieces) Assign(count, workers int) {
	p.backlogs = slices.Grow(p.backlogs[:0], workers)[:workers]
	for worker := range workers {
		from, to := Share(count, worker, workers)
		p.backlogs[worker].reset(span{from, to})
	}
}

// Take returns a worker's next pieces, [from, to). That is empty once all are taken.
func (p *Pieces) Take(worker int) (from, to int) {
	for i := range p.backlogs {
		if taken, _ := p.backlogs[(worker+i)%len(p.backlogs)].take(i > 0); taken.len() > 0 {
			return taken.from, taken.to
		}
	}
	return 0, 0
}
