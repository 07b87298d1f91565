// Package shampoo has Shampoo (Gupta, Koren and Singer, 2018), in blocks and with
// the length of Adam's step (Anil, Gupta, Koren, Regan and Singer, 2020).
package shampoo

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves shampoo.
var Plugin = sdk.Plugin{Name: "shampoo", Optimizers: []sdk.Definition{{
	Name:    "shampoo",
	Summary: "each layer's mean gradient, whitened from both sides, at the length of Adam's step",
	Equations: `M, L and R are debiased moving averages of G, GGᵀ and GᵀG
D = (L + εI)^(−1/4) M (R + εI)^(−1/4)
θ ← (1 − ηλ)θ − ηD·‖Adam's direction‖ / ‖D‖,  for each layer`,
	Numerics: 1,
	New: func() sdk.Optimizer {
		return &shampoo{rate: rule.Rate{LR: 1e-3}, adam: rule.NewAdam(), eps: 1e-8, inverseEvery: 10, longestSide: 1024}
	},
}}}

type shampoo struct {
	rate         rule.Rate
	decay        rule.Decay
	adam         *rule.Adam
	eps          float64
	inverseEvery int
	longestSide  int

	tiles [][]tile // for each block of θ; none for a vector parameter
}

func (o *shampoo) Declare(h *sdk.Hyperparameters) {
	o.rate.Declare(h, 1e-5, 1e-1)
	h.Float(&o.adam.Beta1, "beta1", "β₁, the decay of M").AtLeast(0).Below(1)
	h.Float(&o.adam.Beta2, "beta2", "β₂, the decay of L, R and Adam's mean square").AtLeast(0).Below(1)
	h.Float(&o.eps, "eps", "ε, added to the eigenvalues of L and R").Above(0)
	h.Int(&o.inverseEvery, "inverse_every", "steps from one computation of the roots to the next").AtLeast(1)
	h.Int(&o.longestSide, "block", "a layer's side that is longer than this is split").AtLeast(1)
	o.decay.Declare(h)
}

func (o *shampoo) Setup(s *sdk.Setup) {
	o.adam.Setup(s, "adam", s.Params())
	o.tiles = make([][]tile, len(s.Blocks()))
	for i, block := range s.Blocks() {
		if !block.Vector {
			o.tiles[i] = newTiles(s, block, o.longestSide)
		}
	}
}

// Step moves each layer along Shampoo's direction, and each vector parameter along Adam's:
//
//	θ ← (1 − ηλ)θ − ηd
func (o *shampoo) Step(s *sdk.Step) {
	g := s.Gradient()
	for i, block := range s.Blocks() {
		s.Scope(func() { o.learn(s, o.tiles[i], block.Of(g)) })
	}
	adam := o.adam.Direction(s.T, g)
	for i, block := range s.Blocks() {
		s.Scope(func() {
			d := block.Of(adam)
			if !block.Vector {
				d = graft(o.whiten(s, o.tiles[i], block.Of(o.adam.Mean())), d)
			}
			o.decay.Descend(block.Of(s.Params()), o.rate.At(s), d)
		})
	}
}

// learn takes in a layer's gradient:
//
//	L ← β₂L + (1 − β₂)GGᵀ
//	R ← β₂R + (1 − β₂)GᵀG
func (o *shampoo) learn(s *sdk.Step, tiles []tile, g sdk.Tensor) {
	beta := o.adam.Beta2
	for _, t := range tiles {
		t.left.moment.BlendGram(beta, 1-beta, t.of(g))
		t.right.moment.BlendGram(beta, 1-beta, t.of(g).T())
		if s.Every(o.inverseEvery) {
			t.left.refresh(s, rule.Debias(beta, s.T), o.eps)
			t.right.refresh(s, rule.Debias(beta, s.T), o.eps)
		}
	}
}

// whiten returns, tile by tile,
//
//	D = L^(−1/4) M R^(−1/4)
func (o *shampoo) whiten(s *sdk.Step, tiles []tile, m sdk.Tensor) sdk.Tensor {
	d := s.ZerosLike(m)
	for _, t := range tiles {
		s.Scope(func() {
			t.of(d).BlendMatMul(0, rule.Debias(o.adam.Beta1, s.T), sdk.MatMul(t.left.root, t.of(m)), t.right.root)
		})
	}
	return d
}

// graft scales direction to the norm of model.
func graft(direction, model sdk.Tensor) sdk.Tensor {
	return direction.Scale(sdk.Norm(model).Over(sdk.Norm(direction).Plus(1e-16)))
}
