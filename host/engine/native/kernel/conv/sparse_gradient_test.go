package conv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// thin keeps a share of the values, and sets the others to zero.
func thin(rng *rand.Rand, values []float32, share float64) {
	for i := range values {
		if rng.Float64() >= share {
			values[i] = 0
		}
	}
}

// skippingEngines returns the engines that can skip zeros.
func skippingEngines(t *testing.T) map[string]*Engine {
	all := engines(t)
	for name, e := range all {
		if e.kernels.sumTerms == nil {
			delete(all, name)
		}
	}
	if len(all) == 0 {
		t.Skip("these kernels skip no zeros")
	}
	return all
}

// denseGradient is the weight gradient that an engine gives when it may skip nothing.
func denseGradient(e *Engine, c Convolution, x, dy []float32, count int) []float64 {
	own, dense := e.kernels, *e.kernels
	dense.sumTerms, e.kernels = nil, &dense
	defer func() { e.kernels = own }()
	dw, wide := make([]float32, c.Filters*c.Cols()), []float64(nil)
	e.WeightGradient(c, dw, x, dy, count)
	for _, v := range dw {
		wide = append(wide, float64(v))
	}
	return wide
}

func TestSkippingZerosKeepsTheWeightGradientsBits(t *testing.T) {
	const cases = 80
	for name, e := range skippingEngines(t) {
		rng, skipped := rand.New(rand.NewPCG(7, uint64(len(e.workers)))), 0
		for i := range cases {
			c := Convolution{Filters: 1 + rng.IntN(20), Size: 1 + rng.IntN(6), Stride: 1 + rng.IntN(3), Pad: rng.IntN(8) / 7, Bias: i%2 == 0}
			c.In = Shape{c.Size + rng.IntN(20), c.Size + rng.IntN(20), 1 + rng.IntN(12)}
			count := 1 + rng.IntN(9)
			switch i % 9 {
			case 0:
				c.Filters += filterBlock
			case 1: // outputs of one pixel, in several chunks
				c.In.Height, c.In.Width, count = c.Size, c.Size, count+2*chunkPixels
			case 2: // enough work for more parts than workers
				c, count = layer(Shape{20, 20, 3}, c.Filters, 5, 1, 0, c.Bias), count+40
			}
			x, dy := normal(rng, count*c.In.Len()), normal(rng, count*c.Out().Len())
			thin(rng, dy, []float64{0, 0.02, 0.1, 0.25}[rng.IntN(4)])
			if i%3 == 0 {
				copy(dy[min(len(dy), 1024):], normal(rng, len(dy))) // the sample misleads
			}
			if i%7 == 0 {
				dy[rng.IntN(len(dy))] = nan
			}
			want, dw := denseGradient(e, c, x, dy, count), blank(c.Filters*c.Cols())
			e.WeightGradient(c, dw.values, x, dy, count)
			dw.check(t, fmt.Sprintf("%s, %d of %+v", name, count, c), want, 0)
			if e.directGradient.sparse.chosen {
				skipped++
			}
		}
		if skipped < cases/3 {
			t.Errorf("%s: only %d of %d cases skipped zeros", name, skipped, cases)
		}
	}
}

func TestZerosAreSkippedAfterPoolingButNotAfterReLUAlone(t *testing.T) {
	const count = 3
	rng, c := rand.New(rand.NewPCG(9, 10)), layer(Shape{14, 14, 6}, 16, 5, 1, 0, true)
	x, dw := normal(rng, count*c.In.Len()), make([]float32, c.Filters*c.Cols())
	for name, e := range skippingEngines(t) {
		for share, want := range map[float64]bool{0.25: true, 0.5: false} {
			dy := normal(rng, count*c.Out().Len())
			thin(rng, dy, share)
			allocations := testing.AllocsPerRun(4, func() { e.WeightGradient(c, dw, x, dy, count) })
			if got := e.directGradient.sparse.chosen; got != want || allocations > 0 {
				t.Errorf("%s, with %g of dy: skipping is %t, with %v allocations", name, share, got, allocations)
			}
		}
	}
}

func TestAListOfTermsStaysInItsRoom(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 12))
	for name, e := range skippingEngines(t) {
		c := layer(Shape{7, 7, 8}, 2, 5, 1, 0, false)
		pixels, list := c.Out().Pixels(), &e.workers[0].terms
		e.WeightGradient(c, make([]float32, c.Filters*c.Cols()), make([]float32, c.In.Len()), make([]float32, c.Out().Len()), 1)
		if room := pixels + e.kernels.lanes; e.pool.Threads() == 1 && min(len(list.values), cap(list.places)) < room {
			t.Errorf("%s: room for %d values and %d places, want %d", name, len(list.values), cap(list.places), room)
		}

		for n := range 20 {
			values, room := normal(rng, n), n+e.kernels.lanes
			kept := terms{values: slices.Repeat([]float32{7}, room+1), places: slices.Repeat([]int32{7}, room+1)}
			e.kernels.keepNonzero(&kept, values, make([]int32, n))
			if !slices.Equal(kept.values[:kept.count], values) || kept.values[room] != 7 || kept.places[room] != 7 {
				t.Errorf("%s: %v became %+v", name, values, kept)
			}
		}
	}
}

func TestSkippingZerosStaysInTheWorkspace(t *testing.T) {
	c := layer(Shape{160, 160, 3}, 96, 3, 1, 0, true)
	x, dy, dw := make([]float32, c.In.Len()), make([]float32, c.Out().Len()), make([]float32, c.Filters*c.Cols())
	for name, e := range skippingEngines(t) {
		e.WeightGradient(c, dw, x, dy, 1)
		for i := range e.workers {
			if took, bound := 4*int64(cap(e.workers[i].floats)), c.WorkspaceBytes(1); took > bound {
				t.Errorf("%s: a worker took %d bytes, but was promised %d", name, took, bound)
			}
		}
	}
}
