package linalg

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// checkQR holds Q to the definition, column by column, and returns it.
func checkQR(t *testing.T, solver *Solver, a kernel.Matrix) *mat.Dense {
	t.Helper()
	result := zeros(a.Rows, a.Cols)
	if !solver.QR(result, a) {
		t.Fatalf("%d×%d: QR failed", a.Rows, a.Cols)
	}
	q, unit := widen(result), widen(a)
	checkOrthonormal(t, q)

	for j := range a.Cols {
		column := unit.ColView(j).(*mat.VecDense)
		if norm := column.Norm(2); norm > 0 {
			column.ScaleVec(1/norm, column)
		}
	}
	r := product(q.T(), unit)
	r.Apply(func(i, j int, x float64) float64 {
		if i == j {
			return max(x, 0)
		}
		return x * indicator(i < j)
	}, r)
	rebuilt := product(q, r)
	residual := worst(a.Rows, a.Cols, func(i, j int) float64 { return rebuilt.At(i, j) - unit.At(i, j) })
	checkAtMost(t, "QR − A", a.Rows, residual, roundoff(a.Rows))
	return q
}

func TestQRAgreesWithGonum(t *testing.T) {
	solver := newSolver(t, 3)
	for _, cols := range append([]int{170}, orders...) {
		a := gaussian(cols+cols/2+3, cols)
		got := checkQR(t, solver, a)

		var factors mat.QR
		var q, r mat.Dense
		factors.Factorize(widen(a))
		factors.QTo(&q)
		factors.RTo(&r)
		difference := worst(a.Rows, cols, func(i, j int) float64 {
			return got.At(i, j) - q.At(i, j)*math.Copysign(1, r.At(j, j))
		})
		checkAtMost(t, "the difference from gonum", a.Rows, difference, roundoff(a.Rows))
	}
}

func TestQROfAnyRankAndScale(t *testing.T) {
	solver := newSolver(t, 2)
	for name, family := range symmetricFamilies {
		t.Run(name, func(t *testing.T) {
			for _, n := range []int{1, 2, 17, 70} {
				checkQR(t, solver, family(n))
			}
		})
	}
}
