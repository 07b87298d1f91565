package linalg

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/internal/hardware"
)

// A method has Eigh's signature, so that one table can test what all share.
type method func(s *Solver, values []float32, dst, a kernel.Matrix) bool

var methods = map[string]method{
	"cholinv": func(s *Solver, _ []float32, dst, a kernel.Matrix) bool { return s.CholeskyInverse(dst, a) },
	"eigh":    (*Solver).Eigh,
	"qr":      func(s *Solver, _ []float32, dst, a kernel.Matrix) bool { return s.QR(dst, a) },
}

func forEachMethod(t *testing.T, test func(t *testing.T, m method)) {
	for name, m := range methods {
		t.Run(name, func(t *testing.T) { test(t, m) })
	}
}

// results returns all that a method writes.
func (m method) results(t *testing.T, s *Solver, a kernel.Matrix) []float32 {
	t.Helper()
	values, dst := make([]float32, a.Rows), zeros(a.Rows, a.Cols)
	if !m(s, values, dst, a) {
		t.Fatal("the method failed")
	}
	return append(dst.Data, values...)
}

func sameBits(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) })
}

func TestResultsDependOnTheInputAlone(t *testing.T) {
	inputs := []kernel.Matrix{fullRank(minParallelProduct + 19), damped(reluFactor(70), 0.1), fullRank(5)}
	forEachMethod(t, func(t *testing.T, m method) {
		used := newSolver(t, 3)
		m.results(t, used, inputs[0])
		for _, a := range inputs {
			for _, buffer := range used.space.singles.all {
				kernel.Fill(buffer, float32(math.NaN()))
			}
			if !sameBits(m.results(t, used, a), m.results(t, newSolver(t, 3), a)) {
				t.Errorf("order %d: a used solver differs from a new one", a.Rows)
			}
		}
	})
}

func TestTheCallersDenormalModeDoesNotMatter(t *testing.T) {
	a := scaled(fullRank(40), 1e-36)
	forEachMethod(t, func(t *testing.T, m method) {
		solver := newSolver(t, 2)
		kept := m.results(t, solver, a)
		defer kernel.FlushDenormals()()
		if !sameBits(m.results(t, solver, a), kept) {
			t.Error("flushing changes the result")
		}
	})
}

func TestStridedInPlace(t *testing.T) {
	const n, sentinel = 37, -7
	a := fullRank(n)
	framed := func(m kernel.Matrix) (frame, inside kernel.Matrix) {
		frame = generate(n+2, n+5, func(int, int) float64 { return sentinel })
		inside = frame.Block(1, 2, n, n)
		kernel.Copy(inside, m)
		return frame, inside
	}
	forEachMethod(t, func(t *testing.T, m method) {
		solver := newSolver(t, 2)
		want, _ := framed(kernel.Dense(m.results(t, solver, a), n, n))
		got, inside := framed(a)
		if !m(solver, make([]float32, n), inside, inside) || !sameBits(got.Data, want.Data) {
			t.Error("the result or its surroundings differ")
		}
	})
}

func TestOnlyTheLowerTriangleCounts(t *testing.T) {
	const n = 70
	a := fullRank(n)
	lower := generate(n, n, func(i, j int) float64 { return float64(a.At(i, j)) * indicator(j <= i) })
	solver := newSolver(t, 1)
	for _, name := range []string{"cholinv", "eigh"} {
		if m := methods[name]; !sameBits(m.results(t, solver, lower), m.results(t, solver, a)) {
			t.Errorf("%s depends on the upper triangle", name)
		}
	}
}

func TestInputThatIsNotFinite(t *testing.T) {
	const n = 19
	forEachMethod(t, func(t *testing.T, m method) {
		solver := newSolver(t, 1)
		for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			for _, at := range []int{0, n - 1, n * (n - 1), n*n - 1} {
				a, values, dst := fullRank(n), make([]float32, n), zeros(n, n)
				a.Data[at] = float32(bad)
				if m(solver, values, dst, a) || !isZero(values) || !isZero(dst.Data) {
					t.Errorf("%g at %d: the method succeeded, or wrote its outputs", bad, at)
				}
			}
		}
	})
}

func TestEmptyMatrix(t *testing.T) {
	forEachMethod(t, func(t *testing.T, m method) {
		if !m(newSolver(t, 1), nil, zeros(0, 0), zeros(0, 0)) {
			t.Error("the method failed")
		}
	})
}

func TestMismatchedShapesPanic(t *testing.T) {
	forEachMethod(t, func(t *testing.T, m method) {
		defer func() {
			if message := fmt.Sprint(recover()); !strings.Contains(message, "is 2×2, want 3×3") {
				t.Errorf("the panic is %q", message)
			}
		}()
		m(newSolver(t, 1), make([]float32, 3), zeros(2, 2), fullRank(3))
	})
}

func TestAGrownWorkspaceServesAllMethods(t *testing.T) {
	const n = 120
	inputs := []kernel.Matrix{damped(reluFactor(n), 0.1), fullRank(n), fullRank(20)}
	solver, values, dst := newSolver(t, 2), make([]float32, n), zeros(n, n)
	allocations := testing.AllocsPerRun(2, func() {
		for _, m := range methods {
			for _, a := range inputs {
				m(solver, values[:a.Rows], dst.Block(0, 0, a.Rows, a.Rows), a)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("got %g allocations, want none", allocations)
	}
	const matrixBytes = 4 * n * n
	if got := solver.Bytes(); got < 4*matrixBytes || got > 8*matrixBytes {
		t.Errorf("the workspace has %d bytes, want about four matrices of %d", got, matrixBytes)
	}
}

func BenchmarkSolver(b *testing.B) {
	inputs := []struct {
		name   string
		matrix func(n int) kernel.Matrix
	}{
		{"full-rank", fullRank},
		{"relu-factor", func(n int) kernel.Matrix { return damped(reluFactor(n), 1e-3) }},
	}
	for _, name := range []string{"cholinv", "eigh", "qr"} {
		for _, input := range inputs {
			for _, n := range []int{32, 100, 256, 512, 1000} {
				b.Run(fmt.Sprintf("%s/%s/%d", name, input.name, n), func(b *testing.B) {
					benchmarkMethod(b, methods[name], input.matrix(n))
				})
			}
		}
	}
}

func benchmarkMethod(b *testing.B, m method, a kernel.Matrix) {
	solver := newSolver(b, hardware.Threads())
	values, dst := make([]float32, a.Rows), zeros(a.Rows, a.Rows)
	m(solver, values, dst, a) // grows the workspace
	b.ReportAllocs()
	for b.Loop() {
		if !m(solver, values, dst, a) {
			b.Fatal("the method failed")
		}
	}
}
