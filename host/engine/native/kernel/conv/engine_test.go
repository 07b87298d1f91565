package conv

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// engines returns an engine for each instruction set and several thread counts. Tests use them for
// case after case, so stale workspace would show.
func engines(t *testing.T) map[string]*Engine {
	all := map[string]*Engine{}
	for _, threads := range []int{1, 2, 3} {
		pool := kernel.NewPool(threads)
		t.Cleanup(pool.Close)
		for _, kernels := range available() {
			e := NewEngine(pool)
			e.kernels = kernels
			all[fmt.Sprintf("%s on %d threads", kernels.name, threads)] = e
		}
	}
	return all
}

// fenced is a slice at an odd alignment, with NaNs on both sides that spoil any sum that strays.
type fenced struct{ values, all []float32 }

const fence = 67

var nan = float32(math.NaN())

func newFenced(values []float32) fenced {
	all := slices.Repeat([]float32{nan}, len(values)+2*fence)
	copy(all[fence:], values)
	return fenced{all[fence:][:len(values):len(values)], all}
}

// blank returns a destination that must be overwritten without being read.
func blank(n int) fenced { return newFenced(slices.Repeat([]float32{nan}, n)) }

func normal(rng *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64())
	}
	return newFenced(values).values
}

// check compares the values with want, within a tolerance relative to want's largest, and inspects the fences.
func (f fenced) check(t *testing.T, what string, want []float64, tolerance float64) {
	t.Helper()
	scale := 1.0
	for _, v := range want {
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			scale = max(scale, math.Abs(v))
		}
	}
	for i, v := range want {
		got := float64(f.values[i])
		if math.IsNaN(got) != math.IsNaN(v) || math.Abs(got-v) > tolerance*scale {
			t.Fatalf("%s: value %d of %d is %g, want %g", what, i, len(want), got, v)
		}
	}
	for i := range fence {
		if math.Float32bits(f.all[i]) != math.Float32bits(nan) || math.Float32bits(f.all[len(f.all)-1-i]) != math.Float32bits(nan) {
			t.Fatalf("%s: wrote outside its destination", what)
		}
	}
}

// step runs every kernel once, and returns all that they write.
func step(e *Engine) (run func(), results []float32) {
	const count, room = 5, 1 << 14
	rng := rand.New(rand.NewPCG(1, 1))
	x, dy, w := normal(rng, room), normal(rng, room), normal(rng, room)
	results = make([]float32, 40*room)
	return func() {
		rest := results
		next := func() []float32 { return takeFloats(&rest, room) }
		for _, c := range []Convolution{
			layer(Shape{9, 9, 3}, 6, 5, 1, 0, true),
			layer(Shape{8, 8, 16}, 32, 3, 1, 1, false),
			layer(Shape{8, 8, 16}, 32, 3, 2, 1, true),
		} {
			e.Convolve(c, next(), x, w, count, ReLU)
			e.ConvolveBackward(c, next(), dy, w, count, 0)
			e.WeightGradient(c, next(), x, dy, count)
			e.Patches(c, next(), x, 1)
			p := Pooling{c.In, 2, 2, c.Bias, 0}
			e.Pool(p, next(), x, count)
			e.PoolBackward(p, next(), dy, x, count)
			n := Norm{Rows: room / c.Filters, X: x, Y: next(), Weight: w[:c.Filters], Bias: dy, Mean: next(), Variance: next(), ReLU: true}
			e.Normalize(n, dy)
			e.NormalizeBackward(n, next(), nil, next(), next(), dy)
			e.NormalizeTangent(n, next(), dy, x, w, w)
		}
	}, results
}

func TestSteadyStepsRepeatAndAllocateNothing(t *testing.T) {
	for name, e := range engines(t) {
		run, results := step(e)
		run()
		first := slices.Clone(results)
		if allocations := testing.AllocsPerRun(4, run); allocations > 0 {
			t.Errorf("%s: %v allocations in a step", name, allocations)
		}
		if !slices.Equal(first, results) {
			t.Errorf("%s: a second run gave other bits", name)
		}
	}
}
