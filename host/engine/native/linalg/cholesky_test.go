package linalg

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// checkInverse compares on the scale of A's diagonal, since Cholesky's accuracy
// doesn't depend on that. Condition is A's condition number on that scale.
func checkInverse(t *testing.T, solver *Solver, a kernel.Matrix, condition float64) {
	t.Helper()
	n := a.Rows
	got := zeros(n, n)
	if !solver.CholeskyInverse(got, a) {
		t.Fatalf("order %d: CholeskyInverse failed", n)
	}
	asymmetry := worst(n, n, func(i, j int) float64 { return float64(got.At(i, j) - got.At(j, i)) })
	checkAtMost(t, "the asymmetry", n, asymmetry, 0)

	scale := func(i, j int) float64 { return math.Sqrt(float64(a.At(i, i)) * float64(a.At(j, j))) }
	unit := widen(a)
	unit.Apply(func(i, j int, x float64) float64 { return x / scale(i, j) }, unit)
	var want mat.Dense
	if err := want.Inverse(unit); err != nil {
		t.Fatalf("order %d: gonum failed: %v", n, err)
	}
	difference := worst(n, n, func(i, j int) float64 { return float64(got.At(i, j))*scale(i, j) - want.At(i, j) })
	checkAtMost(t, "the relative error", n, difference/worst(n, n, want.At), condition*roundoff(n))
}

// retried tells whether a solver that only inverts has ever used float64.
func retried(solver *Solver) bool {
	return solver.space.doubles.bytes() > 0
}

func TestCholeskyInverseAgreesWithGonum(t *testing.T) {
	families := map[string]struct {
		matrix    func(n int) kernel.Matrix
		condition float64
	}{
		"full rank": {fullRank, 4},
		"tiny":      {func(n int) kernel.Matrix { return scaled(damped(fullRank(n), 1), 1e-30) }, 1},
		"huge":      {func(n int) kernel.Matrix { return scaled(damped(fullRank(n), 1), 1e30) }, 1},
		"graded":    {func(n int) kernel.Matrix { return graded(damped(fullRank(n), 1), 30) }, 1},
		"damping":   {func(n int) kernel.Matrix { return damped(zeros(n, n), 1e-12) }, 1},
		"low rank":  {func(n int) kernel.Matrix { return damped(reluFactor(n), 1e-4) }, 1e4},
	}
	for name, family := range families {
		t.Run(name, func(t *testing.T) {
			solver := newSolver(t, 2)
			for _, n := range orders {
				checkInverse(t, solver, family.matrix(n), family.condition)
			}
			if retried(solver) {
				t.Error("float32 was not enough")
			}
		})
	}
}

func TestCholeskyInverseOnEachThreadCount(t *testing.T) {
	a := fullRank(3*inverseBlock + 21)
	for _, threads := range []int{1, 3, 7} {
		checkInverse(t, newSolver(t, threads), a, 4)
	}
}

func TestCholeskyInverseStaysInFloat32WhenBarelyDamped(t *testing.T) {
	const n, damping = 300, 1e-5
	solver, inverse := newSolver(t, 2), zeros(n, n)
	if !solver.CholeskyInverse(inverse, damped(reluFactor(n), damping)) || retried(solver) {
		t.Fatal("float32 was not enough")
	}
	const dead = 2
	checkAtMost(t, "the error for a dead unit", n, math.Abs(float64(inverse.At(dead, dead))*damping-1), roundoff(1))
}

func TestCholeskyInverseRetriesInFloat64(t *testing.T) {
	// Neighbouring Fibonacci numbers: the determinant is 1, far below float32's
	// rounding of its terms.
	fibonacci := kernel.Dense([]float32{28657, 17711, 17711, 10946}, 2, 2)
	for _, a := range []kernel.Matrix{fibonacci, scaled(fullRank(20), 1e-32), scaled(fullRank(20), 1e33)} {
		solver := newSolver(t, 1)
		checkInverse(t, solver, a, 1)
		if !retried(solver) {
			t.Errorf("the matrix that starts with %g was inverted in float32", a.At(0, 0))
		}
	}
}

func TestCholeskyInverseRefuses(t *testing.T) {
	lateFailure := fullRank(101)
	lateFailure.Set(100, 100, 1e-3)
	cases := map[string]kernel.Matrix{
		"zero":              zeros(5, 5),
		"negative":          scaled(fullRank(5), -1),
		"singular":          kernel.Dense([]float32{1, 1, 1, 1}, 2, 2),
		"singular by luck":  kernel.Dense([]float32{2, 2, 2, 2}, 2, 2),
		"dead units":        reluFactor(40),
		"last pivot":        lateFailure,
		"overflowing pivot": kernel.Dense([]float32{1e-30, 1e30, 1e30, 1}, 2, 2),
		"overflow":          scaled(tridiagonal(40, constant(2), constant(-1)), 2e-38),
	}
	solver := newSolver(t, 2)
	for name, a := range cases {
		before := slices.Clone(a.Data)
		if solver.CholeskyInverse(a, a) {
			t.Errorf("%s: CholeskyInverse succeeded", name)
		} else if !slices.Equal(a.Data, before) {
			t.Errorf("%s: a failure changed the output", name)
		}
	}
}
