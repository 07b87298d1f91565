package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// epsilon is float32's unit of rounding.
const epsilon = 0x1p-24

// orders straddle lanes, leafOrder, reflectorBlock and minParallelOrder.
var orders = []int{1, 2, 3, 15, 16, 17, 33, 65, 101}

func newSolver(tb testing.TB, threads int) *Solver {
	pool := kernel.NewPool(threads)
	tb.Cleanup(pool.Close)
	return NewSolver(pool)
}

func newRandom() *rand.Rand {
	return rand.New(rand.NewPCG(1, 2))
}

func zeros(rows, cols int) kernel.Matrix {
	return kernel.Dense(make([]float32, rows*cols), rows, cols)
}

func generate(rows, cols int, element func(i, j int) float64) kernel.Matrix {
	m := zeros(rows, cols)
	for i := range rows {
		for j := range cols {
			m.Set(i, j, float32(element(i, j)))
		}
	}
	return m
}

// symmetric asks for the lower triangle only.
func symmetric(n int, element func(i, j int) float64) kernel.Matrix {
	m := zeros(n, n)
	for i := range n {
		for j := range i + 1 {
			m.Set(i, j, float32(element(i, j)))
			m.Set(j, i, m.At(i, j))
		}
	}
	return m
}

func gaussian(rows, cols int) kernel.Matrix {
	random := newRandom()
	return generate(rows, cols, func(int, int) float64 { return random.NormFloat64() })
}

// moment returns the mean of x·xᵀ over the columns of x.
func moment(x kernel.Matrix) kernel.Matrix {
	return symmetric(x.Rows, func(i, j int) float64 {
		return kernel.Dot(x.Row(i), x.Row(j)) / float64(x.Cols)
	})
}

func fullRank(n int) kernel.Matrix {
	return moment(gaussian(n, 2*n))
}

// reluFactor is like KFAC's factor after a ReLU: of low rank, with one large
// eigenvalue, and with a third of its units dead.
func reluFactor(n int) kernel.Matrix {
	x := gaussian(n, n/10+1)
	kernel.Relu(x.Data, x.Data)
	for i := 2; i < n; i += 3 {
		clear(x.Row(i))
	}
	return moment(x)
}

func scaled(m kernel.Matrix, scale float64) kernel.Matrix {
	return generate(m.Rows, m.Cols, func(i, j int) float64 { return scale * float64(m.At(i, j)) })
}

// graded scales m's diagonal from 10^decades down to 10^−decades.
func graded(m kernel.Matrix, decades float64) kernel.Matrix {
	return symmetric(m.Rows, func(i, j int) float64 {
		return float64(m.At(i, j)) * math.Pow(10, decades*(1-float64(i+j)/float64(m.Rows)))
	})
}

func damped(m kernel.Matrix, damping float64) kernel.Matrix {
	return symmetric(m.Rows, func(i, j int) float64 { return float64(m.At(i, j)) + damping*indicator(i == j) })
}

func tridiagonal(n int, diagonal, below func(i int) float64) kernel.Matrix {
	return symmetric(n, func(i, j int) float64 { return indicator(i == j)*diagonal(i) + indicator(i == j+1)*below(i) })
}

// withSpectrum returns a dense matrix with the given eigenvalues.
func withSpectrum(n int, value func(i int) float64) kernel.Matrix {
	var factors mat.QR
	var q mat.Dense
	factors.Factorize(widen(gaussian(n, n)))
	factors.QTo(&q)
	values := make([]float64, n)
	for i := range values {
		values[i] = value(i)
	}
	return symmetric(n, product(product(&q, mat.NewDiagDense(n, values)), q.T()).At)
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func widen(m kernel.Matrix) *mat.Dense {
	wide := mat.NewDense(m.Rows, m.Cols, nil)
	wide.Apply(func(i, j int, _ float64) float64 { return float64(m.At(i, j)) }, wide)
	return wide
}

func widenSymmetric(m kernel.Matrix) *mat.SymDense {
	return mat.NewSymDense(m.Rows, widen(m).RawMatrix().Data)
}

func product(a, b mat.Matrix) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

// worst returns the largest magnitude of an element, or NaN if there is one.
func worst(rows, cols int, element func(i, j int) float64) float64 {
	largest := 0.0
	for i := range rows {
		for j := range cols {
			largest = max(largest, math.Abs(element(i, j)))
		}
	}
	return largest
}

// roundoff is the error allowed to a stable algorithm on a matrix of order n.
// It is well below the n·ε times a few dozen that is usual in such tests.
func roundoff(n int) float64 {
	return (10 + 3*math.Sqrt(float64(n))) * epsilon
}

func checkAtMost(t *testing.T, what string, n int, got, limit float64) {
	t.Helper()
	if math.IsNaN(got) || got > limit {
		t.Errorf("order %d: %s is %.3g, want at most %.3g", n, what, got, limit)
	}
}

func checkOrthonormal(t *testing.T, q *mat.Dense) {
	t.Helper()
	rows, cols := q.Dims()
	gram := product(q.T(), q)
	deviation := worst(cols, cols, func(i, j int) float64 { return gram.At(i, j) - indicator(i == j) })
	checkAtMost(t, "QᵀQ − I", rows, deviation, roundoff(rows))
}
