// Package shampoo has Shampoo (Gupta, Koren and Singer, 2018), in blocks and with
// the length of Adam's step (Anil, Gupta, Koren, Regan and Singer, 2020).
package shampoo

import (
	"fmt"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves shampoo.
var Plugin = sdk.Plugin{Name: "shampoo", Optimizers: []sdk.Definition{{
	Name:    "shampoo",
	Summary: "each layer's mean gradient, whitened from both sides, at the length of Adam's step",
	Equations: `M, L and R are debiased moving averages of G, GGᵀ and GᵀG
D = (L + εI)^(−1/4) M (R + εI)^(−1/4),  or with k sides, each to the power −1/(2k)
θ ← (1 − ηλ)θ − ηD·‖Adam's direction‖ / ‖D‖,  for each tile of a layer`,
	Numerics: 3,
	New: func() sdk.Optimizer {
		return &shampoo{
			recipe: rule.Recipe{Rate: rule.Rate{LR: 1e-3}},
			beta1:  0.9, beta2: 0.999, eps: 1e-8, inverseEvery: 10, longestSide: 1024,
		}
	},
}}}

const (
	adamEps = 1e-8
	// Past this many tiles, their state would not fit among the host's handles.
	maxTiles = 50_000
)

type shampoo struct {
	recipe              rule.Recipe
	beta1, beta2, eps   float64
	inverseEvery, start int
	longestSide         int
	shapes, graft       string

	mean, square sdk.Tensor
	tiles        []tile
}

func (o *shampoo) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, 1e-5, 1e-1)
	h.Float(&o.beta1, "beta1", "β₁, the decay of M").AtLeast(0).Below(1)
	h.Float(&o.beta2, "beta2", "β₂, the decay of L, R and Adam's mean square; 1 makes them sums").AtLeast(0).AtMost(1)
	h.Float(&o.eps, "eps", "ε, added to the eigenvalues of L and R").Above(0)
	h.Int(&o.inverseEvery, "inverse_every", "steps from one computation of the roots to the next").AsPeriod().AtLeast(1)
	h.Int(&o.start, "start", "the step, from 1, of the first roots, with later ones at multiples of inverse_every; "+
		"0 counts from the first step").AtLeast(0)
	h.Int(&o.longestSide, "block", "a side that is longer than this is split").AtLeast(1)
	h.Choice(&o.shapes, "shapes", "what is whitened: each layer as one matrix with its bias, "+
		"or each of PyTorch's tensors with its sides merged up to block", "layer", "merged")
	h.Choice(&o.graft, "graft", "whose step gives D its length", "adam", "none")
	o.recipe.DeclareModifiers(h)
}

func (o *shampoo) Setup(s *sdk.Setup) {
	o.mean, o.square = s.StateLike("mean", s.Params()), s.MasterLike("square", s.Params())
	parts, ok := cut(s.Blocks(), o.shapes == "merged", o.longestSide)
	if !ok {
		s.Refuse(fmt.Sprintf("block=%d cuts this model into more than %d tiles; raise it", o.longestSide, maxTiles))
		return
	}
	for i, part := range parts {
		o.tiles = append(o.tiles, newTile(s, fmt.Sprint("tile", i), part))
	}
}

// Step moves each tile along Shampoo's direction D, and all else along Adam's:
//
//	L and R take in G, and their roots are renewed when due
//	m ← β₁m + (1 − β₁)g,  v ← β₂v + (1 − β₂)g²
//	d = m̂ / (√v̂ + 10⁻⁸)
//	D = L^(−1/4) M̂ R^(−1/4),  d ← D·‖d‖ / ‖D‖,  for each tile
//	θ ← (1 − ηλ)θ − ηd
func (o *shampoo) Step(s *sdk.Step) {
	g, factors := o.recipe.Gradient(s), averageAt(o.beta2, s.T)
	for _, t := range o.tiles {
		s.Scope(func() { t.learn(s, factors, t.Read(s.Host, g)) })
		if o.rootsAreDue(s) {
			t.refresh(s, factors.debias, o.eps)
		}
	}
	m, v := o.mean, o.square
	m.Assign(m.Times(o.beta1).Plus(g.Times(1 - o.beta1)))
	v.Assign(v.Times(o.beta2).Plus(sdk.Square(g).Times(factors.weight)))
	mHat, vHat := m.Times(rule.Debias(o.beta1, s.T)).Eval(), v.Times(factors.debias)
	d := g.Assign(mHat.Over(sdk.Sqrt(vHat).Plus(adamEps)))

	grafts := o.graft == "adam"
	for _, t := range o.tiles {
		if grafts && s.T+1 < o.start {
			break
		}
		s.Scope(func() {
			D := t.whiten(t.Read(s.Host, mHat))
			if grafts {
				D.Assign(D.Times(sdk.Norm(t.Read(s.Host, d)).Over(sdk.Norm(D).Plus(1e-16))))
			}
			t.Write(d, D)
		})
	}
	o.recipe.Descend(s, d)
}

func (o *shampoo) rootsAreDue(s *sdk.Step) bool {
	if o.start == 0 {
		return s.Every(o.inverseEvery)
	}
	step := s.T + 1
	return step == o.start || (step > o.start && step%o.inverseEvery == 0)
}

// average is x ← keep·x + weight·term, which debias turns into an estimate.
type average struct{ keep, weight, debias float64 }

func averageAt(beta float64, t int) average {
	if beta == 1 {
		return average{1, 1, 1}
	}
	return average{beta, 1 - beta, rule.Debias(beta, t)}
}
