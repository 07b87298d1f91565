package conv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/internal/hardware"
)

const batch = 128

func benchmarkEngine(b *testing.B) *Engine {
	pool := kernel.NewPool(hardware.Threads())
	b.Cleanup(pool.Close)
	return NewEngine(pool)
}

// measure times a kernel after one call, which sizes the workspace, and reports its rate in billions of a unit.
func measure(b *testing.B, name string, work int, unit string, call func()) {
	b.Run(name, func(b *testing.B) {
		call()
		for b.Loop() {
			call()
		}
		b.ReportMetric(float64(work)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), unit)
	})
}

// BenchmarkConvolution counts the operations of the plain algorithm, padding included,
// so a rate may exceed the CPU's peak.
func BenchmarkConvolution(b *testing.B) {
	e, rng := benchmarkEngine(b), rand.New(rand.NewPCG(1, 1))
	for _, c := range []Convolution{
		layer(Shape{32, 32, 3}, 6, 5, 1, 0, true),
		layer(Shape{14, 14, 6}, 16, 5, 1, 0, true),
		layer(Shape{32, 32, 3}, 32, 3, 1, 0, true),
		layer(Shape{12, 12, 20}, 50, 5, 1, 0, true),
		layer(Shape{16, 16, 64}, 64, 2, 2, 0, true),
		layer(Shape{32, 32, 3}, 16, 3, 1, 1, false),
		layer(Shape{32, 32, 16}, 16, 3, 1, 1, false),
		layer(Shape{32, 32, 16}, 32, 3, 2, 1, false),
		layer(Shape{32, 32, 16}, 32, 1, 2, 0, false),
		layer(Shape{16, 16, 32}, 32, 3, 1, 1, false),
		layer(Shape{16, 16, 32}, 64, 3, 2, 1, false),
		layer(Shape{8, 8, 64}, 64, 3, 1, 1, false),
		layer(Shape{8, 8, 192}, 192, 1, 1, 0, true),
		layer(Shape{8, 8, 256}, 256, 3, 1, 1, false),
		layer(Shape{8, 8, 256}, 512, 3, 2, 1, false),
		layer(Shape{8, 8, 256}, 512, 1, 2, 0, false),
		layer(Shape{4, 4, 512}, 512, 3, 1, 1, false),
		layer(Shape{2, 2, 512}, 512, 3, 1, 1, false),
	} {
		for _, c.Mixed = range []bool{false, true} {
			b.Run(fmt.Sprintf("%dx%d-to%d-size%d-stride%d/mixed=%t", c.In.Width, c.In.Channels, c.Filters, c.Size, c.Stride, c.Mixed), func(b *testing.B) {
				x, dy, w := normal(rng, batch*c.In.Len()), normal(rng, batch*c.Out().Len()), normal(rng, c.Filters*c.Cols())
				x, dy = slices.Clone(x), slices.Clone(dy) // aligned, as activations are
				dx, y, dw := make([]float32, len(x)), make([]float32, len(dy)), make([]float32, len(w))
				flops := 2 * len(y) * c.fanIn()
				measure(b, "forward", flops, "GFLOP/s", func() { e.Convolve(c, y, x, w, batch, 0) })
				measure(b, "backward", flops, "GFLOP/s", func() { e.ConvolveBackward(c, dx, dy, w, batch, 0) })
				measure(b, "weights", flops, "GFLOP/s", func() { e.WeightGradient(c, dw, x, dy, batch) })
				thin(rng, dy, 0.2) // a 2×2 max-pool leaves a quarter, and ReLU fewer
				measure(b, "weights-pooled", flops, "GFLOP/s", func() { e.WeightGradient(c, dw, x, dy, batch) })
			})
		}
	}
}

func BenchmarkNorm(b *testing.B) {
	e, rng := benchmarkEngine(b), rand.New(rand.NewPCG(1, 1))
	for _, in := range []Shape{{32, 32, 16}, {8, 8, 64}} {
		size := batch * in.Len()
		n := Norm{
			Rows: batch * in.Pixels(), X: normal(rng, size), Y: make([]float32, size), ReLU: true,
			Weight: normal(rng, in.Channels), Bias: normal(rng, in.Channels),
			Mean: make([]float32, in.Channels), Variance: make([]float32, in.Channels),
		}
		dy, dx := normal(rng, size), make([]float32, size)
		name := fmt.Sprintf("%dx%d/", in.Width, in.Channels)
		measure(b, name+"forward", size, "Gvalues/s", func() { e.Normalize(n, nil) })
		measure(b, name+"backward", size, "Gvalues/s", func() { e.NormalizeBackward(n, dx, nil, nil, nil, dy) })
	}
}

func BenchmarkMaxPooling(b *testing.B) {
	e, rng := benchmarkEngine(b), rand.New(rand.NewPCG(1, 1))
	for _, in := range []Shape{{28, 28, 6}, {16, 16, 128}} {
		p := Pooling{in, 2, 2, true, 0}
		x, dx, y := normal(rng, batch*in.Len()), make([]float32, batch*in.Len()), make([]float32, batch*p.Out().Len())
		name := fmt.Sprintf("%dx%d/", in.Width, in.Channels)
		measure(b, name+"forward", len(x), "Gvalues/s", func() { e.Pool(p, y, x, batch) })
		measure(b, name+"backward", len(x), "Gvalues/s", func() { e.PoolBackward(p, dx, y, x, batch) })
	}
}
