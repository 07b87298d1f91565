package linalg

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

func constant(x float64) func(int) float64 {
	return func(int) float64 { return x }
}

var symmetricFamilies = map[string]func(n int) kernel.Matrix{
	"full rank":   fullRank,
	"relu factor": reluFactor,
	"indefinite":  func(n int) kernel.Matrix { return symmetric(n, widen(gaussian(n, n)).At) },
	"rank one":    func(n int) kernel.Matrix { return moment(gaussian(n, 1)) },
	"all ones":    func(n int) kernel.Matrix { return symmetric(n, func(int, int) float64 { return 1 }) },
	"zero":        func(n int) kernel.Matrix { return zeros(n, n) },
	"tiny":        func(n int) kernel.Matrix { return scaled(reluFactor(n), 1e-30) },
	"huge":        func(n int) kernel.Matrix { return scaled(reluFactor(n), 1e30) },
	"graded down": func(n int) kernel.Matrix { return graded(fullRank(n), 30) },
	"graded up":   func(n int) kernel.Matrix { return graded(fullRank(n), -30) },
	"diagonal": func(n int) kernel.Matrix {
		return tridiagonal(n, func(i int) float64 { return float64(i%5 - 2) }, constant(0))
	},
	"repeated": func(n int) kernel.Matrix {
		return withSpectrum(n, func(i int) float64 { return float64(i%3 - 1) })
	},
	"clustered": func(n int) kernel.Matrix {
		return withSpectrum(n, func(i int) float64 { return 1 + 4*epsilon*float64(i) })
	},
	"geometric": func(n int) kernel.Matrix {
		return withSpectrum(n, func(i int) float64 { return math.Pow(0.8, float64(i)) })
	},
	"second difference": func(n int) kernel.Matrix { return tridiagonal(n, constant(2), constant(-1)) },
	"nearly identity":   func(n int) kernel.Matrix { return tridiagonal(n, constant(1), constant(1e-6)) },
	"glued Wilkinson": func(n int) kernel.Matrix {
		return tridiagonal(n,
			func(i int) float64 { return math.Abs(float64(i%21 - 10)) },
			func(i int) float64 { return max(indicator(i%21 != 0), 1e-4) })
	},
	"equal blocks": func(n int) kernel.Matrix {
		return symmetric(n, func(i, j int) float64 { return indicator(i/4 == j/4) })
	},
}

func checkEigh(t *testing.T, solver *Solver, a kernel.Matrix) {
	t.Helper()
	n := a.Rows
	values, vectors := make([]float32, n), zeros(n, n)
	if !solver.Eigh(values, vectors, a) {
		t.Fatalf("order %d: Eigh failed", n)
	}
	if !slices.IsSorted(values) {
		t.Errorf("order %d: the values don't ascend: %v", n, values)
	}

	var reference mat.EigenSym
	if !reference.Factorize(widenSymmetric(a), false) {
		t.Fatalf("order %d: gonum failed", n)
	}
	want := reference.RawValues()
	limit := roundoff(n) * max(-want[0], want[n-1])
	valueError := worst(n, 1, func(i, _ int) float64 { return float64(values[i]) - want[i] })
	checkAtMost(t, "the error of a value", n, valueError, limit)

	q := widen(vectors)
	image := product(widen(a), q)
	residual := worst(n, n, func(i, j int) float64 { return image.At(i, j) - q.At(i, j)*float64(values[j]) })
	checkAtMost(t, "AQ − QΛ", n, residual, limit)
	checkOrthonormal(t, q)
}

func TestEighAgreesWithGonum(t *testing.T) {
	solver := newSolver(t, 2)
	for name, family := range symmetricFamilies {
		t.Run(name, func(t *testing.T) {
			for _, n := range orders {
				checkEigh(t, solver, family(n))
			}
		})
	}
}

func TestEighOnEachThreadCount(t *testing.T) {
	for threads, n := range map[int]int{1: 130, 3: minParallelProduct + 35, 7: 131} {
		checkEigh(t, newSolver(t, threads), fullRank(n))
	}
}

func TestEighGivesExactPairsForDeadUnits(t *testing.T) {
	const n, dead, damping = 30, 5, 1e-20
	a := reluFactor(n)
	a.Set(dead, dead, damping)
	values, vectors := make([]float32, n), zeros(n, n)
	if !newSolver(t, 1).Eigh(values, vectors, a) {
		t.Fatal("Eigh failed")
	}
	pair := slices.Index(values, damping)
	if pair < 0 {
		t.Fatalf("%g is not among %v", damping, values)
	}
	for i := range n {
		if got, want := vectors.At(i, pair), indicator(i == dead); float64(got) != want {
			t.Errorf("element %d of its vector is %g, want %g", i, got, want)
		}
	}
}

func TestEighAtTheEndOfTheRange(t *testing.T) {
	solver := newSolver(t, 1)
	checkEigh(t, solver, kernel.Dense([]float32{0, 3e38, 3e38, 0}, 2, 2))

	values, a := []float32{1, 2}, kernel.Dense([]float32{3e38, 3e38, 3e38, 3e38}, 2, 2)
	if solver.Eigh(values, a, a) {
		t.Error("Eigh accepted a matrix with the eigenvalue 6e38")
	}
	if !slices.Equal(values, []float32{1, 2}) || slices.Min(a.Data) != 3e38 {
		t.Errorf("a failure wrote %v and %v", values, a.Data)
	}
}
