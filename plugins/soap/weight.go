package soap

import (
	"fmt"

	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
)

// weight is a tensor with a basis for each mode that is rotated, and Adam's moments in those bases.
type weight struct {
	modes.Tile
	mean, square sdk.Tensor
	bases        map[int]basis
}

// basis follows the eigenvectors P of one mode's factor L.
type basis struct{ factor, vectors sdk.Tensor }

func newWeights(s *sdk.Setup, block sdk.Block, asLayer bool, longestSide int) (weights []weight) {
	tiles := modes.Parameters(block)
	// A test function's parameters are a layer with no inputs, and are rotated as one.
	if !block.Vector && (asLayer || block.FanIn() == 0) {
		tiles = []modes.Tile{modes.Whole(block)}
	}
	for i, tile := range tiles {
		name, shape := fmt.Sprintf("%s.%d", block.Name, i), tile.Shape
		w := weight{
			Tile:   tile,
			mean:   s.State(name+".M", shape.Rows(), shape.Cols()),
			square: s.Master(name+".V", shape.Rows(), shape.Cols()),
			bases:  map[int]basis{},
		}
		for mode, side := range shape {
			if len(shape) > 1 && side > 1 && side <= longestSide {
				name := fmt.Sprintf("%s.%d.L", name, mode)
				w.bases[mode] = basis{s.Master(name, side, side), s.State(name+".basis", side, side).SetIdentity()}
			}
		}
		weights = append(weights, w)
	}
	return weights
}

// intoBases gives the factors that take X to PᵀXQ.
func (w weight) intoBases(mode int) (sdk.Tensor, bool) {
	b, rotated := w.bases[mode]
	return b.vectors, rotated
}

// outOfBases gives the factors that take X to PXQᵀ.
func (w weight) outOfBases(mode int) (sdk.Tensor, bool) {
	if b, rotated := w.bases[mode]; rotated {
		return b.vectors.T(), true
	}
	return sdk.Tensor{}, false
}

// eachBasis visits the rotated modes in order, each in a scope.
func (w weight) eachBasis(s *sdk.Step, visit func(mode int, L, P sdk.Tensor)) {
	for mode := range w.Shape {
		if b, rotated := w.bases[mode]; rotated {
			s.Scope(func() { visit(mode, b.factor, b.vectors) })
		}
	}
}

// learn takes in a gradient. For each mode,
//
//	L ← βL + (1 − β)GGᵀ
func (w weight) learn(s *sdk.Step, beta float64, g sdk.Tensor) {
	w.eachBasis(s, func(mode int, L, _ sdk.Tensor) {
		G := w.Shape.Unfold(g, mode)
		L.Assign(L.Times(beta).Plus(G.Gram().Times(1 - beta)))
	})
}

// startBases sets each P to the eigenvectors of its L.
func (w weight) startBases(s *sdk.Step) {
	w.eachBasis(s, func(_ int, L, P sdk.Tensor) {
		// Negated, so that the largest eigenvalue comes first.
		_, vectors, ok := sdk.Eigh(L.Times(-1).Eval())
		s.If(ok, func() { P.Set(vectors) })
	})
}

// refreshBases takes one power iteration for each mode, from the basis sorted by its
// estimated eigenvalues. M leaves the old bases before that, and enters the new ones after.
//
//	Π sorts diag PᵀLP, from the largest down
//	P ← orthonormalize(LPΠ)
//	V ← ΠᵀV
func (w weight) refreshBases(s *sdk.Step) {
	if len(w.bases) == 0 {
		return
	}
	s.Scope(func() {
		M, V := w.Shape.Multiply(w.mean, w.outOfBases), w.square
		w.eachBasis(s, func(mode int, L, P sdk.Tensor) {
			LP := sdk.MatMul(L, P)
			order := sorting(s.Host, columnSums(s.Host, P.Times(LP).Eval()).T())
			ok := P.SetOrthonormal(sdk.MatMul(LP, order))
			s.IfElse(ok, func() {
				V.Assign(w.Shape.Product(V, func(each int) (sdk.Tensor, bool) { return order, each == mode }))
			}, func() { s.Warn("a factor was not finite, so its last basis was kept") })
		})
		w.mean.Assign(w.Shape.Product(M, w.intoBases))
	})
}
