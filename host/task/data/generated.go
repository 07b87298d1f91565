package data

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// generated has the sets that are computed from a fixed seed, and need no files.
var generated = []Dataset{
	{Name: "zeros", generate: zeros},
	{Name: "ill-conditioned", generate: illConditioned},
	{Name: "curve-1d", generate: curve},
}

func fixedRandom() *rand.Rand {
	source := generator(0, forGenerated, 0, 0)
	return rand.New(&source)
}

// zeros is one row of zero inputs and zero targets, for a model that is itself the objective.
func zeros(input []int) *Examples {
	width := product(input)
	return &Examples{rows: 1, width: width, inputs: make([]float64, width)}
}

// illConditioned is y = Mx on 1,000 Gaussian inputs. M = U·diag(1, 0.1, …, 1e-5)·Vᵀ is 10 × 6,
// with random orthonormal columns in U and V.
func illConditioned([]int) *Examples {
	const rows, in, out = 1000, 6, 10
	random := fixedRandom()
	singular := mat.NewDiagDense(in, []float64{1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5})
	u, v := orthonormal(random, out, in), orthonormal(random, in, in)
	x := mat.NewDense(rows, in, gaussian(random, rows*in))
	var y mat.Dense
	y.Product(x, v, singular, u.T())
	return &Examples{rows: rows, width: in, inputs: x.RawMatrix().Data, targetWidth: out, targets: y.RawMatrix().Data}
}

func orthonormal(random *rand.Rand, rows, cols int) mat.Matrix {
	var factors mat.QR
	factors.Factorize(mat.NewDense(rows, cols, gaussian(random, rows*cols)))
	var q mat.Dense
	factors.QTo(&q)
	return q.Slice(0, rows, 0, cols)
}

// curve is y = sin 2x + 0.3x with noise of deviation 0.1, at 200 evenly spaced x from −3 to 3.
func curve([]int) *Examples {
	const rows = 200
	x, y := make([]float64, rows), gaussian(fixedRandom(), rows)
	for i := range x {
		x[i] = -3 + 6*float64(i)/(rows-1)
		y[i] = math.Sin(2*x[i]) + 0.3*x[i] + 0.1*y[i]
	}
	return &Examples{rows: rows, width: 1, inputs: x, targetWidth: 1, targets: y}
}

func gaussian(random *rand.Rand, count int) []float64 {
	return draws(count, random.NormFloat64)
}

func draws[T any](count int, draw func() T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = draw()
	}
	return values
}
