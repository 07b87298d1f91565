package conv

import (
	"iter"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// span is the range [from, to).
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// block returns the index-th of the blocks of the given size that tile [0, total).
func block(index, size, total int) span { return span{index * size, min((index+1)*size, total)} }

// evenSize returns a multiple of unit that cuts total into as few blocks as limit does, but more evenly.
func evenSize(total, limit, unit int) int {
	return roundUp(ceilDiv(total, ceilDiv(total, limit)), unit)
}

// ofImages returns the part of a batch that holds some images of a shape.
func ofImages(batch []float32, shape Shape, images span) []float32 {
	return batch[images.from*shape.Len() : images.to*shape.Len()]
}

// after returns the span of at most n that follows s, and ends by limit.
func (s span) after(n, limit int) span { return span{s.to, min(s.to+n, limit)} }

func share(n, worker, workers int) span {
	from, to := kernel.Share(n, worker, workers)
	return span{from, to}
}

// piecesOf yields a worker's pieces, some at a time, of those that the engine has assigned.
func (e *Engine) piecesOf(worker int) iter.Seq[span] {
	return func(yield func(span) bool) {
		for {
			if from, to := e.pieces.Take(worker); from == to || !yield(span{from, to}) {
				return
			}
		}
	}
}

// split cuts a layer's work into tasks: one block of its channels on one part of the images.
// Each part prepares the block's weights again, or needs a sum of its own for their gradient,
// so there are only as many parts as it takes to keep the workers evenly busy.
type split struct{ blocks, parts, count int }

func newSplit(blocks, count, workers int) split {
	const manyBlocks = 8 // with this many blocks each, one more for some workers costs little
	if blocks >= manyBlocks*workers {
		return split{blocks, 1, count}
	}
	return split{blocks, max(1, min(count, workers/gcd(blocks, workers))), count}
}

// A gradient of up to smallGradient values has up to so many times the parts, so that workers can help each other out.
const (
	smallGradient = 4 << 10
	refinement    = 8
)

// refined is for a gradient of some size, of which each value sums so many terms.
func (s split) refined(size, terms int) split {
	const partCost = 1 << 20 // in multiply-adds, which repay a sum of its own
	if s.parts > 1 && size <= smallGradient {
		s.parts = min(s.count, s.parts*max(1, min(refinement, size*terms/partCost/s.parts)))
	}
	return s
}

func (s split) tasks(worker, workers int) span { return share(s.blocks*s.parts, worker, workers) }

func (s split) task(index int) (block, part int, images span) {
	part = index / s.blocks
	return index % s.blocks, part, share(s.count, part, s.parts)
}

// partialSums holds a weight gradient for each part of the images. As a job, it adds them to the first.
type partialSums struct {
	total, others []float32
}

func (p *partialSums) begin(total []float32, parts int) {
	p.total = total
	p.others = grow(&p.others, (parts-1)*len(total))
}

func (p *partialSums) part(index int) []float32 {
	if index == 0 {
		return p.total
	}
	return p.others[(index-1)*len(p.total):][:len(p.total)]
}

func (p *partialSums) Do(worker, workers int) {
	from, to := kernel.Share(len(p.total), worker, workers)
	total := p.total[from:to]
	for rest := p.others; len(rest) > 0; rest = rest[len(p.total):] {
		kernel.Axpby(total, 1, total, 1, rest[from:to])
	}
}
