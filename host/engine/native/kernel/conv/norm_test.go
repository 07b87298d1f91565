package conv

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// exactNorm is batch-norm by its textbook formulas, in float64.
type exactNorm struct {
	Norm
	mean, variance []float64
}

func newExactNorm(n Norm) exactNorm {
	e := exactNorm{Norm: n}
	if n.Eval {
		e.mean, e.variance = widen(n.Mean), widen(n.Variance)
		return e
	}
	e.mean = e.means(func(i, _ int) float64 { return float64(n.X[i]) })
	e.variance = e.means(func(i, c int) float64 { return (float64(n.X[i]) - e.mean[c]) * (float64(n.X[i]) - e.mean[c]) })
	return e
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

// each returns the matrix of a formula's values at each index i, whose channel is c.
func (e exactNorm) each(formula func(i, c int) float64) []float64 {
	values := make([]float64, e.size())
	for i := range values {
		values[i] = formula(i, i%len(e.Weight))
	}
	return values
}

func (e exactNorm) sums(formula func(i, c int) float64) []float64 {
	sums := make([]float64, len(e.Weight))
	for i, v := range e.each(formula) {
		sums[i%len(sums)] += v
	}
	return sums
}

func (e exactNorm) means(formula func(i, c int) float64) []float64 {
	means := e.sums(formula)
	for c := range means {
		means[c] /= float64(e.Rows)
	}
	return means
}

func (e exactNorm) standard(i, c int) float64 {
	return (float64(e.X[i]) - e.mean[c]) / math.Sqrt(e.variance[c]+Epsilon)
}

func (e exactNorm) gated(i int, v float64) float64 {
	if e.ReLU && e.Y[i] <= 0 {
		return 0
	}
	return v
}

// jacobian applies the derivative of the output in the input, before the ReLU.
func (e exactNorm) jacobian(g []float64) []float64 {
	mean := e.means(func(i, _ int) float64 { return g[i] })
	slope := e.means(func(i, c int) float64 { return g[i] * e.standard(i, c) })
	return e.each(func(i, c int) float64 {
		v := g[i]
		if !e.Eval {
			v -= mean[c] + slope[c]*e.standard(i, c)
		}
		return v * float64(e.Weight[c]) / math.Sqrt(e.variance[c]+Epsilon)
	})
}

// optional returns random values or, by chance, nil; and either way their value in float64.
func optional(rng *rand.Rand, n int) ([]float32, []float64) {
	if rng.IntN(3) == 0 {
		return nil, make([]float64, n)
	}
	values := normal(rng, n)
	return values, widen(values)
}

// over returns a destination and an input that, if asked and if there is an input, are the same memory.
func over(input []float32, n int, same bool) (fenced, []float32) {
	if !same || input == nil {
		return blank(n), input
	}
	f := newFenced(input)
	return f, f.values
}

func TestNormOfRandomShapes(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	all := engines(t)
	for i, shape := range slices.Repeat([][2]int{{9, 1}, {700, 3}, {130, 16}, {33, 50}, {12, 300}, {8, 257}, {41, 64}}, 4) {
		checkNorm(t, rng, all, Norm{Rows: shape[0], Weight: normal(rng, shape[1]), Eval: i%4 == 3, ReLU: i%3 != 0})
	}
	// Long enough for all threads, and for several moves to float64.
	checkNorm(t, rng, all, Norm{Rows: 6001, Weight: normal(rng, 6), ReLU: true})
}

func checkNorm(t *testing.T, rng *rand.Rand, all map[string]*Engine, n Norm) {
	t.Helper()
	size, channels := n.size(), len(n.Weight)
	n.X, n.Bias, n.Mean, n.Variance = normal(rng, size), normal(rng, channels), normal(rng, channels), normal(rng, channels)
	for c := range channels {
		n.Variance[c] = 0.5 + n.Variance[c]*n.Variance[c]
	}
	exact := newExactNorm(n)
	residual, wideResidual := optional(rng, size)
	wantY := exact.each(func(i, c int) float64 {
		y := float64(n.Weight[c])*exact.standard(i, c) + float64(n.Bias[c]) + wideResidual[i]
		if n.ReLU {
			return max(y, 0)
		}
		return y
	})
	exact.Y = make([]float32, size)
	for i, y := range wantY {
		exact.Y[i] = float32(y)
	}

	dy := normal(rng, size)
	gated := exact.each(func(i, _ int) float64 { return exact.gated(i, float64(dy[i])) })
	wantDx := exact.jacobian(gated)
	wantDWeight := exact.sums(func(i, c int) float64 { return gated[i] * exact.standard(i, c) })
	wantDBias := exact.sums(func(i, _ int) float64 { return gated[i] })

	tx, wideTx := optional(rng, size)
	tResidual, wideTResidual := optional(rng, size)
	tWeight, wideTWeight := optional(rng, channels)
	tBias, wideTBias := optional(rng, channels)
	moved := exact.jacobian(wideTx)
	wantTangent := exact.each(func(i, c int) float64 {
		return exact.gated(i, moved[i]+wideTWeight[c]*exact.standard(i, c)+wideTBias[c]+wideTResidual[i])
	})

	for name, e := range all {
		for sharing := range 3 {
			name := fmt.Sprintf("%s, %d×%d, eval %t, ReLU %t, sharing %d: ", name, n.Rows, channels, n.Eval, n.ReLU, sharing)
			y, residual := over(residual, size, sharing == 1)
			mean, variance := newFenced(n.Mean), newFenced(n.Variance)
			n := n
			n.Y, n.Mean, n.Variance = y.values, mean.values, variance.values
			e.Normalize(n, residual)
			y.check(t, name+"output", wantY, tolerance)
			mean.check(t, name+"mean", exact.mean, tolerance)
			variance.check(t, name+"variance", exact.variance, tolerance)
			n.Y = exact.Y

			dx, input := over(dy, size, sharing == 1)
			dResidual, input := over(input, size, sharing == 2)
			dWeight, dBias := blank(channels), blank(channels)
			e.NormalizeBackward(n, nil, nil, dWeight.values, dBias.values, input)
			if sharing == 0 {
				e.NormalizeBackward(n, dx.values, nil, nil, nil, input)
				e.NormalizeBackward(n, nil, dResidual.values, nil, nil, input)
			} else {
				e.NormalizeBackward(n, dx.values, dResidual.values, nil, nil, input)
			}
			dx.check(t, name+"input gradient", wantDx, tolerance)
			dResidual.check(t, name+"residual gradient", gated, 0)
			dWeight.check(t, name+"weight gradient", wantDWeight, tolerance)
			dBias.check(t, name+"bias gradient", wantDBias, tolerance)

			tangent, tx := over(tx, size, sharing == 1)
			tResidual := tResidual
			if sharing == 2 {
				tangent, tResidual = over(tResidual, size, true)
			}
			e.NormalizeTangent(n, tangent.values, tx, tResidual, tWeight, tBias)
			tangent.check(t, name+"tangent", wantTangent, tolerance)
		}
	}
}

func TestNormStatisticsDoNotCancel(t *testing.T) {
	const rows = 100_000
	rng := rand.New(rand.NewPCG(9, 10))
	n := Norm{Rows: rows, X: normal(rng, 3*rows), Y: make([]float32, 3*rows), Weight: make([]float32, 3), Bias: make([]float32, 3)}
	for row := range rows {
		n.X[3*row] += 1e4     // a mean far from zero
		n.X[3*row+1] = 1234.5 // a constant
		if row >= 64 {
			n.X[3*row+2] += 1e3 // first rows unlike the rest
		}
	}
	exact := newExactNorm(n)
	for name, e := range engines(t) {
		n.Mean, n.Variance = blank(3).values, blank(3).values
		e.Normalize(n, nil)
		for c, want := range exact.variance {
			if got := float64(n.Variance[c]); !(math.Abs(got-want) <= tolerance*want) {
				t.Errorf("%s: channel %d has variance %g, want %g", name, c, got, want)
			}
			if got := float64(n.Mean[c]); !(math.Abs(got-exact.mean[c]) <= 1e-7*exact.mean[c]) {
				t.Errorf("%s: channel %d has mean %g, want %g", name, c, got, exact.mean[c])
			}
		}
	}
}
