package conv

import (
	"iter"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// columns lets elementwise kernels work on the columns of a matrix of any width, with full vectors.
// The matrix is cut into strips of whole rows, and each column's coefficients are repeated along a strip.
type columns struct {
	channels, strip            int
	mean, scale, slope, offset []float32
	zeros, ones                []float32 // stand in for absent operands
	sums, crosses              []float64 // one of each for a column
	memory                     []float32
}

// begin prepares for a matrix of so many columns.
func (c *columns) begin(channels int) *columns {
	const shortest = 256 // repays a call, and leaves room in the L1 cache
	if channels == c.channels {
		return c
	}
	period := channels
	if channels < shortest {
		period *= cacheLine / gcd(channels, cacheLine)
	}
	c.channels, c.strip = channels, roundUp(shortest, period)
	vectors := [...]*[]float32{&c.mean, &c.scale, &c.slope, &c.offset, &c.zeros, &c.ones}
	padded := roundUp(c.strip, cacheLine)
	memory := aligned(&c.memory, len(vectors)*padded)
	for _, vector := range vectors {
		*vector = takeFloats(&memory, padded)[:c.strip]
	}
	clear(c.zeros)
	kernel.Fill(c.ones, 1)
	c.sums, c.crosses = grow(&c.sums, channels), grow(&c.crosses, channels)
	return c
}

// repeat fills a strip with the first c.channels values.
func (c *columns) repeat(strip, values []float32) {
	for filled := copy(strip, values[:c.channels]); filled < len(strip); {
		filled += copy(strip[filled:], strip[:filled])
	}
}

// stripsPerPiece repay taking a piece.
const stripsPerPiece = 32

// runOnStrips runs a job whose workers take the strips of a matrix of the given size from stripsOf.
func (e *Engine) runOnStrips(job kernel.Job, size int) {
	e.pieces.Assign(ceilDiv(size, stripsPerPiece*e.columns.strip), len(e.workers))
	e.pool.Run(job)
}

// stripsOf yields the strips that fall to a worker.
func (e *Engine) stripsOf(worker, size int) iter.Seq[span] {
	return func(yield func(span) bool) {
		strip := e.columns.strip
		for pieces := range e.piecesOf(worker) {
			for index := pieces.from * stripsPerPiece; index < pieces.to*stripsPerPiece && index*strip < size; index++ {
				if !yield(block(index, strip, size)) {
					return
				}
			}
		}
	}
}

// cut returns a strip of x, or of its stand-in if x is nil.
func cut(x []float32, at span, ifMissing []float32) []float32 {
	if x == nil {
		return ifMissing[:at.len()]
	}
	return x[at.from:at.to]
}

// columnSums returns the sum of each column of x, valid until the engine's next call.
func (e *Engine) columnSums(x []float32, channels int) []float64 {
	c := e.columns.begin(channels)
	sums, _ := e.correlate(x, nil, c.zeros, x)
	return sums
}

// correlate returns each column's sums of v and of v·(x − columns.mean), where v is g − shift,
// or zero where the gate is not positive. gate may be nil.
func (e *Engine) correlate(g, gate, shift, x []float32) (sums, crosses []float64) {
	const worthThreads = 16 << 10
	c, workers := &e.columns, e.workers
	e.correlation = correlationJob{e, g, gate, shift, x}
	if len(g) < worthThreads {
		workers = workers[:1]
		e.correlation.Do(0, 1)
	} else {
		e.pool.Run(&e.correlation)
	}
	clear(c.sums)
	clear(c.crosses)
	for worker := range workers {
		totals := workers[worker].totals
		for row := 0; row < c.strip; row += c.channels {
			for i := range c.channels {
				c.sums[i] += totals[row+i]
				c.crosses[i] += totals[c.strip+row+i]
			}
		}
	}
	return c.sums, c.crosses
}

// correlationJob leaves a strip of sums and a strip of crosses in each worker's totals.
type correlationJob struct {
	engine            *Engine
	g, gate, shift, x []float32
}

func (j *correlationJob) Do(worker, workers int) {
	const terms = 128 // summed in float32, before they move to float64
	s, c := &j.engine.workers[worker], &j.engine.columns
	recent, totals := aligned(&s.floats, 2*c.strip), grow(&s.totals, 2*c.strip)
	clear(totals)
	strips := share(ceilDiv(len(j.g), c.strip), worker, workers)
	// The passes before and after this one go forward, so going backward starts with what the
	// first left in the caches, and leaves what the second starts with.
	for end := strips.to; end > strips.from; end -= terms {
		clear(recent)
		for index := max(end-terms, strips.from); index < end; index++ {
			at := block(index, c.strip, len(j.g))
			j.engine.kernels.correlate(recent[:at.len()], recent[c.strip:], j.g[at.from:at.to], cut(j.gate, at, c.ones),
				j.shift, j.x[at.from:at.to], c.mean)
		}
		for i, sum := range recent {
			totals[i] += float64(sum)
		}
	}
}

func correlateGo(sum, cross, g, gate, shift, x, mean []float32) {
	for i := range sum {
		v := g[i] - shift[i]
		if gate[i] <= 0 {
			v = 0
		}
		sum[i] += v
		cross[i] += v * (x[i] - mean[i])
	}
}
