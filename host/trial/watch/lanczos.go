package watch

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/internal/finite"
	"github.com/optzoo/optzoo/sdk/proto"
)

const (
	// An estimate has converged when an eigenvalue is known to lie within this share of it.
	tolerance   = 1e-3
	maxProducts = 100
)

// topEigenvalue finds that of a positive semidefinite matrix G, of which it needs only products, by Lanczos's method:
//
//	w ← Gv − βu,  α ← w·v,  w ← w − αv,  β ← ‖w‖,  (u, v) ← (v, w/β)
//
// The vectors lose their orthogonality only as an eigenvalue converges, so three are enough.
// It returns NaN if the estimate has not converged, or a product was not finite.
func topEigenvalue(ctx context.Context, d engine.Device, vectors [3]engine.Tensor, multiply func(dst, v engine.Tensor)) float64 {
	dot := func(x, y engine.Tensor) float64 {
		d.Reduce(proto.Op_OP_DOT, scratch, x, y)
		return d.Read(scratch)
	}
	subtract := func(x engine.Tensor, factor float64, y engine.Tensor) {
		d.Elementwise(proto.Op_OP_COMBINE, x, [3]engine.Tensor{x, y}, [2]engine.Number{{Constant: 1}, {Constant: -factor}})
	}
	divide := func(x engine.Tensor, by float64) {
		d.Elementwise(proto.Op_OP_AFFINE, x, [3]engine.Tensor{x}, [2]engine.Number{{Constant: 1 / by}})
	}

	// Each search starts from the same vector, so that a resumed trial has the same values.
	u, v, w := vectors[0], vectors[1], vectors[2]
	d.Normal(v, 1)
	divide(v, math.Sqrt(dot(v, v)))
	var alphas, betas []float64
	for k := 0; k < maxProducts && ctx.Err() == nil; k++ {
		multiply(w, v)
		if k > 0 {
			subtract(w, betas[k-1], u)
		}
		alpha := dot(w, v)
		subtract(w, alpha, v)
		beta := math.Sqrt(dot(w, w))
		if !finite.Is(alpha + beta) {
			break
		}
		alphas, betas = append(alphas, alpha), append(betas, beta)
		if value, residual := topRitzValue(alphas, betas); residual <= tolerance*value {
			return value
		}
		divide(w, beta)
		u, v, w = v, w, u
	}
	return math.NaN()
}

// topRitzValue is the top eigenvalue θ of the tridiagonal matrix of the αs and βs. The residual
// is ‖Gy − θy‖ for the unit vector y that goes with it, and G has an eigenvalue within that distance of θ.
func topRitzValue(alphas, betas []float64) (value, residual float64) {
	n := len(alphas)
	tridiagonal := mat.NewSymDense(n, nil)
	for i := range n {
		if tridiagonal.SetSym(i, i, alphas[i]); i > 0 {
			tridiagonal.SetSym(i-1, i, betas[i-1])
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(tridiagonal, true) {
		return math.NaN(), math.NaN()
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	return eigen.Values(nil)[n-1], betas[n-1] * math.Abs(vectors.At(n-1, n-1))
}
