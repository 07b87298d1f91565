package conv

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAcrossBatchGivesTheBitsOfTheDirectAlgorithm(t *testing.T) {
	rng, all := rand.New(rand.NewPCG(7, 8)), engines(t)
	layers := []Convolution{
		layer(Shape{40, 30, 8}, 6, 5, 1, 0, true), // several bands, each way
		layer(Shape{50, 40, 4}, 3, 3, 2, 1, true), // the same, strided
		layer(Shape{2, 3, 5}, 7, 2, 1, 3, true),   // outputs that read only padding
	}
	for range 60 {
		c := Convolution{Filters: 1 + rng.IntN(8), Size: 1 + rng.IntN(5), Stride: 1 + rng.IntN(3), Pad: rng.IntN(3), Bias: rng.IntN(2) == 0}
		smallest := max(1, c.Size-2*c.Pad)
		c.In = Shape{smallest + rng.IntN(6), smallest + rng.IntN(9), 1 + rng.IntN(8)}
		layers = append(layers, c)
	}
	for i, c := range layers {
		forward := sweep{layer: c, in: c.In, out: c.Out(), flags: []Flag{0, Add | SkipBias, ReLU, Add | ReLU}[i%4]}
		backward := sweep{layer: c, in: c.Out(), out: c.In, flags: forward.flags&Add | SkipBias, backward: true}
		for _, s := range []sweep{forward, backward} {
			s.count = 1 + rng.IntN(70)
			s.src, s.w = normal(rng, s.count*s.in.Len()), normal(rng, c.Filters*c.Cols())
			before := normal(rng, s.count*s.out.Len())
			for name, e := range all {
				if e.kernels.multiply == nil {
					continue
				}
				want, got := newFenced(before), newFenced(before)
				s.dst = want.values
				e.direct.plan(e, s)
				e.pool.Run(&e.direct)
				s.dst = got.values
				e.acrossBatch.plan(e, s)
				e.pool.Run(&e.acrossBatch)
				got.check(t, name, nil, 0)
				if !slices.Equal(got.values, want.values) {
					t.Fatalf("%s, %d of %+v, backward %v, flags %v: the two differ", name, s.count, c, s.backward, s.flags)
				}
			}
		}
	}
}
