package kfac

import "github.com/optzoo/optzoo/sdk"

// A chunk of examples has about this many rows: enough for efficient products, and little memory.
const chunkRows = 1024

// eigenbasis is EKFAC's Fisher matrix, (W⊗U) diag(vec D) (W⊗U)ᵀ. U and W are the
// eigenvectors of S and of A, and D is the true diagonal in that basis.
type eigenbasis struct {
	factors
	U, W, D sdk.Tensor
}

func newEigenbasis(s *sdk.Setup, f factors) fisher {
	return eigenbasis{
		factors: f,
		U:       s.StateLike(f.layer.Name+".S.vectors", f.S).SetIdentity(),
		W:       s.StateLike(f.layer.Name+".A.vectors", f.A).SetIdentity(),
		D:       s.Master(f.layer.Name+".diagonal", f.layer.Rows, f.layer.Cols),
	}
}

// learn keeps D as a moving average, over the examples' own gradients Gᵢ, of
//
//	mean (UᵀGᵢW)²
func (f eigenbasis) learn(s *sdk.Step, pass sdk.Pass) {
	if s.Every(f.statsEvery) {
		f.observe(s, pass)
	}
	if s.Every(f.inverseEvery) {
		// When a basis turns, D becomes the old estimate's diagonal in the new one.
		turn(s, f.U, f.S, func(shares sdk.Tensor) { f.D.Assign(shares.T().MatMul(f.D)) })
		turn(s, f.W, f.A, func(shares sdk.Tensor) { f.D.Assign(f.D.MatMul(shares)) })
	}
	if s.Every(f.statsEvery) {
		f.D.Assign(f.D.Times(f.decay))
		n, chunk := s.Batch().Size(), max(1, chunkRows/f.layer.Positions)
		// The signals are 1/n of the examples' own, so n makes a mean of their squares' sum.
		weight := s.Batch().LabeledShare().Times((1 - f.decay) * float64(n*s.Predictions()))
		for first := 0; first < n; first += chunk {
			s.Scope(func() { f.addSquares(s, weight, observed(pass, f.layer, first, min(chunk, n-first))) })
		}
	}
}

// turn sets basis to factor's eigenvectors. It tells carry the share of each old
// vector, by row, in each new one.
func turn(s *sdk.Step, basis, factor sdk.Tensor, carry func(shares sdk.Tensor)) {
	s.Scope(func() {
		_, vectors, ok := sdk.Eigh(factor)
		s.IfElse(ok, func() {
			carry(sdk.Square(basis.T().MatMul(vectors)).Eval())
			basis.Set(vectors)
		}, func() { s.Warn("a Kronecker factor could not be decomposed, so its last eigenvectors were kept") })
	})
}

// addSquares does D ← D + weight·Σ(UᵀGᵢW)², over a chunk of examples.
func (f eigenbasis) addSquares(s *sdk.Step, weight sdk.Scalar, chunk product) {
	positions := f.layer.Positions
	if positions == 1 {
		// Each Gᵢ is an outer product, and so is its square.
		chunk = chunk.rotated(f.U, f.W)
		s2, a2 := chunk.s.Assign(sdk.Square(chunk.s)), chunk.a.Assign(sdk.Square(chunk.a))
		f.D.Assign(f.D.Plus(s2.T().MatMul(a2).Times(weight)))
		return
	}
	rotateFirst := cheaperFactored(f.layer, 1)
	if rotateFirst {
		chunk = chunk.rotated(f.U, f.W)
	}
	for first := 0; first < chunk.s.Rows(); first += positions {
		s.Scope(func() {
			g := chunk.rows(first, positions).matrix()
			if !rotateFirst {
				g = whole{g}.between(f.U, f.W)
			}
			f.D.Assign(f.D.Plus(sdk.Square(g).Times(weight)))
		})
	}
}

// solve returns, with D's moving average debiased,
//
//	V = U (UᵀGW / (D + damping)) Wᵀ
func (f eigenbasis) solve(s *sdk.Step, G gradient) sdk.Tensor {
	rotated, D := G.between(f.U, f.W), f.D.Times(f.debias(s))
	rotated.Assign(rotated.Over(D.Plus(f.effectiveDamping(s))))
	return f.U.MatMul(rotated).MatMul(f.W.T()).Eval()
}

// effectiveDamping is no less than the rounding noise in D, which may leave a 0 where UᵀGW has none.
func (f eigenbasis) effectiveDamping(s *sdk.Step) sdk.Scalar {
	const squaredRounding, leastNormal = 0x1p-48, 0x1p-126
	return sdk.MaxAbs(f.D).Times(f.debias(s) * squaredRounding).Max(max(f.damping, leastNormal))
}
