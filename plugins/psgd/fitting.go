package psgd

import (
	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// mostAngle limits one rotation, so that its series is orthogonal to within 10⁻⁴.
const mostAngle = 0.125

// fitting is gradient descent on a factor Q, toward the point where the rows of the preconditioned gradient H
// are white. With n columns in H, that is A = HHᵀ = nI.
type fitting struct{ rate, beta float64 }

func (fit *fitting) declare(h *sdk.Hyperparameters) {
	h.Float(&fit.rate, "fit_lr", "α, the learning rate of each Q").Above(0).Below(1).SearchLog(0.02, 0.6)
	h.Float(&fit.beta, "fit_beta", "β_L, the decay of L").AtLeast(0).AtMost(1)
}

// stepSize takes in ‖A‖₂, and returns α / L:
//
//	L ← max(ℓ, βL + (1 − β)ℓ),  where ℓ = ‖A‖₂ + n
func (fit fitting) stepSize(f factor, normA sdk.Scalar, n int) sdk.Scalar {
	L, ell := f.bound, normA.Plus(n)
	return L.Set(ell.Max(L.Times(fit.beta).Plus(ell.Times(1 - fit.beta)))).Pow(-1).Times(fit.rate)
}

// dense does Q ← Q − (α / L)(A − nI)Q, and then rotates Q.
func (fit fitting) dense(s *sdk.Step, f factor, H sdk.Tensor) {
	A, n := sdk.Gram(H), H.Cols()
	step := fit.stepSize(f, spectralNorm(s, A), n)
	Q := f.q.Times(step.Times(n).Plus(1)).Minus(A.MatMul(f.q).Times(step)).Eval()
	f.q.Assign(towardSymmetric(s, Q))
	f.p.Assign(f.q.T().Gram())
}

// diagonal is dense for a diagonal Q. It needs only A's diagonal, and so takes H⊙H.
func (fit fitting) diagonal(s *sdk.Step, f factor, squares sdk.Tensor) {
	a, n := modes.RowSums(s.Host, squares).T(), squares.Cols()
	step := fit.stepSize(f, sdk.MaxAbs(a), n)
	f.q.Assign(f.q.Minus(a.Minus(n).Times(f.q).Times(step)))
	f.p.Assign(sdk.Square(f.q))
}

// towardSymmetric rotates Q by about exp(aR), which leaves QᵀQ as it is. The angle a makes Q's trace greatest:
//
//	R = (Qᵀ − Q) / ‖Qᵀ − Q‖₂
//	a = −tr RQ / tr R²Q,  and at most 1/8
//	(I + aR + a²R² / 2)Q
func towardSymmetric(s *sdk.Step, Q sdk.Tensor) sdk.Expr {
	R := Q.T().Clone()
	R.Assign(R.Minus(Q))
	R.Assign(R.Times(spectralNorm(s, R).Plus(rule.LeastEps).Pow(-1)))
	RQ := sdk.MatMul(R, Q)
	RRQ := sdk.MatMul(R, RQ)
	slope, curvature := sdk.Sum(RQ.Diagonal()), sdk.Sum(RRQ.Diagonal())
	a := curvature.Less(0).Select(slope.Neg().Over(curvature).Min(mostAngle), mostAngle)
	return RQ.Times(a).Plus(RRQ.Times(a.Pow(2).Over(2))).Plus(Q)
}
