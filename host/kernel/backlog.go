package kernel

import "sync/atomic"

// backlog is the pieces of one worker's share that nobody has begun. Cores seldom run equally fast,
// so its owner takes them from the front, and workers that have finished take them from the back.
// Each takes half of what is left: pieces are large at first, and all workers end together.
type backlog struct {
	ends atomic.Uint64
	_    [lineBytes - 8]byte
}

func packEnds(s span) uint64 { return uint64(s.from)<<32 | uint64(s.to) }

func (b *backlog) reset(pieces int) { b.ends.Store(packEnds(span{0, pieces})) }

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
