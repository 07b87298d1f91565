package shampoo

import (
	"fmt"

	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
)

// Under this, an eigenvalue's root would let the direction's norm overflow float32.
const leastEigenvalue = 1e-30

// tile is a part of θ that has a preconditioner of its own.
type tile struct {
	modes.Tile
	sides []side // one for each mode
}

// side is L or R, with its inverse root.
type side struct{ moment, root sdk.Tensor }

func newTile(s *sdk.Setup, name string, part modes.Tile) tile {
	t := tile{Tile: part}
	for mode, size := range part.Shape {
		name := fmt.Sprintf("%s.%d.L", name, mode)
		t.sides = append(t.sides, side{s.Master(name, size, size), s.State(name+".root", size, size).SetIdentity()})
	}
	return t
}

// learn takes in a gradient:
//
//	L ← β₂L + (1 − β₂)GGᵀ
//	R ← β₂R + (1 − β₂)GᵀG
func (t tile) learn(s *sdk.Step, a average, g sdk.Tensor) {
	for mode, side := range t.sides {
		s.Scope(func() {
			L, G := side.moment, t.Shape.Unfold(g, mode)
			L.Assign(L.Times(a.keep).Plus(G.Gram().Times(a.weight)))
		})
	}
}

// refresh takes each of k roots from the eigendecomposition UΛUᵀ of the debiased moment:
//
//	root = XXᵀ,  where X = U (max(Λ, 0) + ε)^(−1/4k)
func (t tile) refresh(s *sdk.Step, debias, eps float64) {
	for _, side := range t.sides {
		s.Scope(func() {
			Lambda, U, ok := sdk.Eigh(side.moment)
			s.IfElse(ok, func() {
				damped := sdk.Max(Lambda.T().Times(debias), 0).Plus(max(eps, leastEigenvalue))
				X := U.Assign(U.Times(sdk.Pow(damped, -1/float64(4*len(t.sides)))))
				side.root.Assign(X.Gram())
			}, func() { s.Warn("a factor could not be decomposed, so its last root was kept") })
		})
	}
}

// whiten returns L^(−1/4) M R^(−1/4). The roots are symmetric, and transposing them leaves the left one in rows, which is faster.
func (t tile) whiten(m sdk.Tensor) sdk.Tensor {
	return t.Shape.Multiply(m, func(mode int) (sdk.Tensor, bool) { return t.sides[mode].root.T(), true })
}
