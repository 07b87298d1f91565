package conformance

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/hardware"
)

// BenchmarkRate gives an optimizer's rate over a refresh cycle, as a share of that of a large product.
// Its operations are those of its products and QRs. Its time is all of a step but the model's passes.
func BenchmarkRate(b *testing.B) {
	for _, model := range []string{"mnist-mlp", "mnist-autoencoder", "shakespeare-small"} {
		for _, optimizer := range []string{"apo-precond", "soap", "muon"} {
			b.Run(model+"/"+optimizer, func(b *testing.B) { measureRate(b, model, optimizer) })
		}
	}
}

func measureRate(b *testing.B, model, optimizer string) {
	const cycle = 10 // the default of interval, and of basis_every
	var m meter
	pool := kernel.NewPool(hardware.Threads())
	b.Cleanup(pool.Close)
	problem := must(must(task.Find(model)).Synthetic())
	session := start(b, optimizer, plugin.Config{Problem: problem, Threads: pool.Threads(), Engine: m.open, Steps: 1 << 30})
	advance(b, session, cycle+1)

	// The faster of two sizes counts, since a power of two suits some caches and upsets others.
	round, power := newYardstick(pool, 1000), newYardstick(pool, 1024)
	figures := map[string][]float64{}
	for b.Loop() {
		var elapsed, roundPace, powerPace float64
		m.reading = reading{}
		for range cycle { // in turns, since a shared machine's speed keeps changing
			progress := must(session.Run(b.Context(), 1))
			if progress.Diverged {
				b.Fatal("training diverged")
			}
			elapsed += progress.Elapsed.Seconds()
			roundPace, powerPace = roundPace+round()/cycle, powerPace+power()/cycle
		}
		own := elapsed - m.model.Seconds()
		for unit, figure := range map[string]float64{
			"%-of-GEMM":   100 * m.operations * min(roundPace, powerPace) / own,
			"GFLOP/step":  m.operations / 1e9 / cycle,
			"own-ms/step": own * 1e3 / cycle,
		} {
			figures[unit] = append(figures[unit], figure)
		}
	}
	b.ReportMetric(0, "ns/op")
	for unit, all := range figures {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2], unit)
	}
}

// newYardstick returns a function that times a product of n × n matrices in warm caches, in seconds an operation.
func newYardstick(pool *kernel.Pool, n int) func() float64 {
	square := func() kernel.Matrix {
		values := make([]float32, n*n)
		for i := range values {
			values[i] = float32(rand.NormFloat64())
		}
		return kernel.Dense(values, n, n)
	}
	a, b, c := square(), square(), square()
	return func() float64 {
		pool.Gemm(1, a, b, 0, c)
		start := time.Now()
		pool.Gemm(1, a, b, 0, c)
		return time.Since(start).Seconds() / (2 * float64(n*n*n))
	}
}
