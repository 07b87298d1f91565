package soap

import "github.com/optzoo/optzoo/sdk"

// basis follows the eigenvectors of one side's factor. A nil one is the identity.
type basis struct{ factor, vectors sdk.Tensor }

func newBasis(s *sdk.Setup, name string, size int) *basis {
	return &basis{factor: s.Master(name, size, size), vectors: s.State(name+".basis", size, size).SetIdentity()}
}

// learn takes in a gradient, and on a multiple of every, takes one power iteration:
//
//	L ← βL + (1 − β)GGᵀ
//	P ← orthonormalize(LP)
func (b *basis) learn(s *sdk.Step, beta float64, every int, g sdk.Tensor) {
	if b == nil {
		return
	}
	b.factor.BlendGram(beta, 1-beta, g)
	switch {
	case s.T == 0:
		// Negated, so that the largest eigenvalue comes first, where power iteration would move it.
		_, vectors, ok := sdk.Eigh(sdk.Scaled(-1, b.factor))
		s.If(ok, func() { b.vectors.Set(vectors) })
	case s.Every(every):
		ok := b.vectors.SetOrthonormal(sdk.MatMul(b.factor, b.vectors))
		s.If(ok.Not(), func() { s.Warn("a factor was not finite, so its last basis was kept") })
	}
}
