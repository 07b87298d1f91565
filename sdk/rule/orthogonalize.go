package rule

import "github.com/optzoo/optzoo/sdk"

// NewtonSchulz makes a matrix nearly orthogonal, by Muon's iteration.
type NewtonSchulz struct {
	// Steps is the number of rounds.
	Steps int
	// Precision is "float32", or "bfloat16" to round the factors of each product.
	Precision string
}

// Declare declares ns_steps and ns_precision.
func (r *NewtonSchulz) Declare(h *sdk.Hyperparameters) {
	h.Int(&r.Steps, "ns_steps", "Newton–Schulz iterations").AtLeast(1).AtMost(100)
	h.Choice(&r.Precision, "ns_precision", "the precision of the factors in Newton–Schulz's products; bfloat16 is faster on a CPU with instructions for it", "float32", "bfloat16")
}

// The coefficients of the iteration, and what guards its first division.
const (
	nsA, nsB, nsC = 3.4445, -4.7750, 2.0315
	nsEps         = 1e-7
)

// Rounds on A alone cost less once X is about twice as wide as it is high. Each multiplies
// A's rounding errors by up to a², so after three A is taken from X afresh. In bfloat16 it always is.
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
	atOnce := 1
	if m.Cols() >= wideRatio*m.Rows() && !r.inBFloat16() {
		atOnce = roundsOnOneA
	}
	X := m.Times(sdk.Norm(m).Plus(nsEps).Pow(-1)).Eval()
	spare := s.ZerosLike(X) // a product that overwrote its own factor would first copy it
	for left := r.Steps; left > 0; left -= atOnce {
		s.Scope(func() {
			BX := r.inPrecision(r.factorOfRounds(X, min(atOnce, left)).MatMul(X))
			if left <= atOnce {
				BX = BX.Times(scale)
			}
			X, spare = spare.Assign(BX), X
		})
	}
	return X
}

func (r *NewtonSchulz) inBFloat16() bool { return r.Precision == "bfloat16" }

func (r *NewtonSchulz) inPrecision(product sdk.Expr) sdk.Expr {
	if r.inBFloat16() {
		return product.InBFloat16()
	}
	return product
}

// factorOfRounds returns the product of the next rounds' B. Each B is symmetric and
// commutes with A, so the next A needs no X:
//
//	A ← (BX)(BX)ᵀ = AB²
func (r *NewtonSchulz) factorOfRounds(X sdk.Tensor, rounds int) sdk.Tensor {
	A := r.inPrecision(X.Gram()).Eval()
	B := r.polynomial(A)
	product := B
	for range rounds - 1 {
		A = sdk.MatMul(A, sdk.Gram(B))
		B = r.polynomial(A)
		product = sdk.MatMul(B, product)
	}
	return product
}

// polynomial returns aI + bA + cA², for a symmetric A. Completing the square leaves one product, and work on diagonals:
//
//	cCCᵀ + (a − b²/4c)I,  where C = A + (b/2c)I
func (r *NewtonSchulz) polynomial(A sdk.Tensor) sdk.Tensor {
	const a, b, c = nsA, nsB, nsC
	diagonal := A.Diagonal().Clone()
	B := r.inPrecision(addIdentity(A, b/(2*c)).Gram()).Times(c).Eval()
	A.Diagonal().Set(diagonal)
	return addIdentity(B, a-b*b/(4*c))
}

// addIdentity does x ← x + kI.
func addIdentity(x sdk.Tensor, k float64) sdk.Tensor {
	diagonal := x.Diagonal()
	diagonal.Assign(diagonal.Plus(k))
	return x
}
