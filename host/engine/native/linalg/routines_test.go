package linalg

import (
	"math"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/internal/hardware"
)

// forEachAssembly runs a test on each set of routines that this CPU can run.
func forEachAssembly(t *testing.T, test func(t *testing.T, set routines)) {
	runnable := map[string][]string{"avx512": {"avx512", "avx2"}, "avx2": {"avx2"}}[hardware.ISA()]
	if len(runnable) == 0 {
		t.Skipf("no assembly for %s", hardware.ISA())
	}
	for _, isa := range runnable {
		t.Run(isa, func(t *testing.T) { test(t, assembly[isa]) })
	}
}

// integers returns small whole numbers, whose sums of products are exact in any
// order. Each seed gives them another alignment.
func integers(seed, n int) []float32 {
	x := make([]float32, seed+n)
	random := newRandom()
	for i := range x {
		x[i] = float32(random.IntN(17) - 8)
	}
	return x[seed:]
}

// checkSameOutput compares what two sets write to n floats, and around them.
func checkSameOutput(t *testing.T, set routines, n int, write func(set routines, dst []float32)) {
	t.Helper()
	for offset := 1; offset <= lanes; offset++ {
		got := integers(0, n+2*lanes)
		want := slices.Clone(got)
		write(set, got[offset:][:n])
		write(portable, want[offset:][:n])
		if !slices.Equal(got, want) {
			t.Fatalf("length %d at offset %d:\ngot  %v\nwant %v", n, offset, got, want)
		}
	}
}

func TestRowRoutinesEqualGo(t *testing.T) {
	forEachAssembly(t, func(t *testing.T, set routines) {
		for n := lanes; n <= 17*lanes; n += lanes {
			stride := n + 3
			rows, x := integers(1, lanes*stride), integers(2, n)
			for _, count := range []int{0, 1, 5} {
				checkSameOutput(t, set, n, func(set routines, y []float32) {
					set.subtractRows(y, rows, stride, x[:count], 0.5)
				})
				checkSameOutput(t, set, min(count*dotGroup, lanes), func(set routines, dots []float32) {
					set.dotRows(dots, rows, stride, x)
				})
			}
			checkSameOutput(t, set, n, func(set routines, y []float32) {
				set.symmetricStrip(y, rows, stride, x)
			})
		}
	})
}

func TestPoleRoutinesEqualGo(t *testing.T) {
	const origin, offset = 3, 1e-20
	var poles, weights []float64
	for i := range 14 {
		poles, weights = append(poles, 5-float64(i)/4), append(weights, 1/float64(i+1))
	}
	forEachAssembly(t, func(t *testing.T, set routines) {
		for n := range len(poles) {
			value, slope := set.poleSums(poles[:n], weights[:n], origin, offset)
			wantValue, wantSlope := poleSumsGo(poles[:n], weights[:n], origin, offset)
			checkAtMost(t, "the sum's error", n, math.Abs(value-wantValue), sumRounding*math.Abs(wantValue))
			checkAtMost(t, "the slope's error", n, math.Abs(slope-wantSlope), sumRounding*wantSlope)
			checkSameOutput(t, set, n, func(set routines, dst []float32) {
				set.poleQuotients(dst, poles, weights, origin, offset, 0.3)
			})
		}
	})
}
