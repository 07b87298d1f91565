package rule

import "github.com/optzoo/optzoo/sdk"

// NewtonSchulz makes a matrix nearly orthogonal, by Muon's iteration.
type NewtonSchulz struct {
	// Steps is the number of rounds.
	Steps int
	// Precision is "float32" or "bfloat16".
	Precision string
}

// Declare declares ns_steps and ns_precision.
func (r *NewtonSchulz) Declare(h *sdk.Hyperparameters) {
	h.Int(&r.Steps, "ns_steps", "Newton–Schulz iterations").AtLeast(1).AtMost(100)
	h.Choice(&r.Precision, "ns_precision", "the arithmetic of those; bfloat16 is simulated, and slower", "float32", "bfloat16")
}

// The coefficients of the iteration, and what guards its first division.
const (
	nsA, nsB, nsC = 3.4445, -4.7750, 2.0315
	nsEps         = 1e-7
)

// Rounds on A alone cost less once X is about twice as wide as it is high. Each multiplies
// A's rounding errors by up to a², so after three A is taken from X afresh.
const (
	wideRatio    = 2
	roundsOnOneA = 3
)

// Orthogonalize returns a new matrix: m with its singular values brought near 1, times scale.
//
//	X = m / ‖m‖
//	X ← BX,  where B = aI + bA + cA² and A = XXᵀ,  in each round
func (r *NewtonSchulz) Orthogonalize(s *sdk.Step, m sdk.Tensor, scale float64) sdk.Tensor {
	if m.Rows() > m.Cols() {
		return r.Orthogonalize(s, m.T().Clone(), scale).T().Clone() // the same result, from the smaller A
	}
	if r.Precision == "bfloat16" {
		return r.orthogonalizeInBFloat16(s, m, scale)
	}
	atOnce := 1
	if m.Cols() >= wideRatio*m.Rows() {
		atOnce = roundsOnOneA
	}
	X := m.Times(sdk.Norm(m).Plus(nsEps).Pow(-1)).Eval()
	spare := s.ZerosLike(X) // a product that overwrote its own factor would first copy it
	for left := r.Steps; left > 0; left -= atOnce {
		s.Scope(func() {
			BX := factorOfRounds(X, min(atOnce, left)).MatMul(X)
			if left <= atOnce {
				BX = BX.Times(scale)
			}
			X, spare = spare.Assign(BX), X
		})
	}
	return X
}

// factorOfRounds returns the product of the next rounds' B. Each B is symmetric and
// commutes with A, so the next A needs no X:
//
//	A ← (BX)(BX)ᵀ = AB²
func factorOfRounds(X sdk.Tensor, rounds int) sdk.Tensor {
	A := sdk.Gram(X)
	B := polynomial(A)
	product := B
	for range rounds - 1 {
		A = sdk.MatMul(A, sdk.Gram(B))
		B = polynomial(A)
		product = sdk.MatMul(B, product)
	}
	return product
}

// polynomial returns aI + bA + cA², for a symmetric A. Completing the square leaves one product, and work on diagonals:
//
//	cCCᵀ + (a − b²/4c)I,  where C = A + (b/2c)I
func polynomial(A sdk.Tensor) sdk.Tensor {
	const a, b, c = nsA, nsB, nsC
	diagonal := A.Diagonal().Clone()
	B := addIdentity(A, b/(2*c)).Gram().Times(c).Eval()
	A.Diagonal().Set(diagonal)
	return addIdentity(B, a-b*b/(4*c))
}

// addIdentity does x ← x + kI.
func addIdentity(x sdk.Tensor, k float64) sdk.Tensor {
	diagonal := x.Diagonal()
	diagonal.Assign(diagonal.Plus(k))
	return x
}

// orthogonalizeInBFloat16 rounds the result of every operation, as PyTorch does.
func (r *NewtonSchulz) orthogonalizeInBFloat16(s *sdk.Step, m sdk.Tensor, scale float64) sdk.Tensor {
	const a, b, c = nsA, nsB, nsC
	X := round(m.Times(1))
	norm := round(s.Zeros(1, 1).Plus(sdk.Norm(X)))
	X.Set(round(X.Over(round(norm.Plus(nsEps)))))
	s.Repeat(r.Steps, func() {
		A := round(X.Gram())
		B := round(round(A.Times(b)).Plus(round(round(A.Times(c)).MatMul(A))))
		X.Set(round(round(X.Times(a)).Plus(round(B.MatMul(X)))))
	})
	return round(X.Times(scale))
}

// round keeps bfloat16's eight significant bits, by Veltkamp's splitting.
func round(exact sdk.Expr) sdk.Tensor {
	x := exact.Eval()
	large := x.Times(1<<16 + 1).Eval()
	return x.Assign(x.Minus(large).Plus(large))
}
