package psgd

import (
	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// probes is the number of random vectors in an estimate of a norm.
const probes = 32

// spectralNorm returns a close lower bound of ‖A‖₂, for a symmetric or skew-symmetric A. It is the best of many
// short power iterations, which start from random vectors that lean toward A's longest row.
func spectralNorm(s *sdk.Step, A sdk.Tensor) sdk.Scalar {
	return s.ScopeScalar(func() sdk.Scalar {
		size := sdk.MaxAbs(A).Plus(rule.LeastEps)
		B := A.Times(size.Pow(-1)).Eval() // whose powers stay within float32's range
		lengths := rowNorms(s, B)
		longest := sdk.Greater(lengths.T(), sdk.MaxAbs(lengths).Times(1-float32Eps)).MatMul(B).Eval()
		V := s.Normal(probes, B.Cols())
		signs := sdk.Greater(V.MatMul(longest.T()), 0).Times(2).Minus(1) // never 0, though rows that tie may cancel
		V.Assign(V.Times(signs).Plus(longest))
		for range 2 {
			VB := sdk.MatMul(V, B)
			V.Assign(VB.Over(rowNorms(s, VB).Plus(rule.LeastEps)).MatMul(B))
		}
		return sdk.MaxAbs(rowNorms(s, V)).Times(size)
	})
}

func rowNorms(s *sdk.Step, X sdk.Tensor) sdk.Tensor {
	return sdk.Sqrt(modes.RowSums(s.Host, sdk.Square(X).Eval())).Eval()
}
