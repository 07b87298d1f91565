// Package prodigy has Prodigy (Mishchenko and Defazio, 2024): Adam, with a learning rate
// that grows with an estimate d of the distance to the solution.
package prodigy

import (
	"math"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves prodigy.
var Plugin = sdk.Plugin{Name: "prodigy", Optimizers: []sdk.Definition{{
	Name:    "prodigy",
	Summary: "Adam that finds its own learning rate, from how far the weights have moved",
	Equations: `m ← β₁m + (1 − β₁)dg,  v ← β₂v + (1 − β₂)(dg)²
r ← √β₂·r + ηd²⟨g, θ₀ − θ⟩,  s ← √β₂·s + ηd²g
d′ = max(d, cr / ‖s‖₁)
θ ← θ − ηd(m / (√v + d′ε) + λθ),  d ← d′`,
	Numerics: 1,
	New: func() sdk.Optimizer {
		return &prodigy{recipe: rule.Recipe{Rate: rule.Rate{LR: 1}}, beta1: 0.9, beta2: 0.999, eps: 1e-8, d0: 1e-6, c: 1}
	},
}}}

type prodigy struct {
	recipe                   rule.Recipe
	beta1, beta2, eps, d0, c float64
	debias, safeguard        bool

	mean, square, sum sdk.Tensor // m, v and s
	// travel is θ₀ − θ, as a sum of steps: the first ones are so short that θ's rounding would hide them.
	travel      sdk.Tensor
	d, progress sdk.Scalar // d and r
}

func (o *prodigy) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, 0.03, 3)
	h.Float(&o.beta1, "beta1", "β₁, the decay of the mean").AtLeast(0).Below(1)
	h.Float(&o.beta2, "beta2", "β₂, the decay of the mean square").AtLeast(0).Below(1)
	h.Float(&o.eps, "eps", "ε, added to the root mean square").AtLeast(rule.LeastEps)
	h.Float(&o.d0, "d0", "the first d").AtLeast(1e-12)
	h.Float(&o.c, "d_coef", "c, which multiplies each estimate of d").Above(0)
	h.Bool(&o.debias, "bias_correction", "multiply η by Adam's √(1 − β₂ᵗ⁺¹) / (1 − β₁ᵗ⁺¹)")
	h.Bool(&o.safeguard, "safeguard_warmup", "leave η out of s, so that d doesn't make up for a warm-up")
	o.recipe.Cautious.Declare(h)
}

// Setup keeps all state in float32, since at the first d it is too small for 16 bits.
func (o *prodigy) Setup(s *sdk.Setup) {
	o.mean, o.square = s.MasterLike("mean", s.Params()), s.MasterLike("square", s.Params())
	o.sum, o.travel = s.MasterLike("sum", s.Params()), s.MasterLike("travel", s.Params())
	o.d, o.progress = s.StateScalar("d", o.d0), s.StateScalar("progress", 0)
}

// Step is Adam's on dg, at the learning rate ηd:
//
//	m ← β₁m + (1 − β₁)dg
//	v ← β₂v + (1 − β₂)(dg)²
//	θ ← θ − ηd(m / (√v + d′ε) + λθ),  where d′ is the next d
func (o *prodigy) Step(s *sdk.Step) {
	eta, theta, g := o.recipe.Rate.At(s), s.Params(), o.recipe.Gradient(s)
	if o.debias {
		eta *= rule.Debias(o.beta1, s.T) / math.Sqrt(rule.Debias(o.beta2, s.T))
	}
	m, v, rate := o.mean, o.square, o.d.Times(eta)
	meanWeight, squareWeight := o.d.Times(1-o.beta1), o.d.Pow(2).Times(1-o.beta2)
	m.Assign(m.Times(o.beta1).Plus(g.Times(meanWeight)))
	v.Assign(v.Times(o.beta2).Plus(sdk.Square(g).Times(squareWeight)))
	o.estimateDistance(eta, g)

	eps := o.d.Times(o.eps).Max(rule.LeastEps)
	o.recipe.DescendBy(s, g.Assign(m.Over(sdk.Sqrt(v).Plus(eps))), func(u sdk.Tensor) {
		u = o.recipe.Decay.Penalize(o.recipe.Roles.Scale(s, u), theta)
		theta.Assign(theta.Minus(u.Times(rate)))
		o.travel.Assign(o.travel.Plus(u.Times(rate)))
	})
	s.Record("lr", rate)
}

// estimateDistance raises d to a lower bound of the distance from θ₀ to the solution. It overwrites g.
//
//	r ← √β₂·r + ηd²⟨g, θ₀ − θ⟩
//	s ← √β₂·s + ηd²g
//	d ← max(d, cr / ‖s‖₁)
func (o *prodigy) estimateDistance(eta float64, g sdk.Tensor) {
	beta, r, s := math.Sqrt(o.beta2), o.progress, o.sum
	weight := o.d.Pow(2).Over(o.d0) // d₀ cancels in r / ‖s‖₁, and keeps s from underflow
	r.Set(r.Times(beta).Plus(sdk.Dot(g, o.travel).Times(weight).Times(eta)))
	if !o.safeguard {
		weight = weight.Times(eta)
	}
	s.Assign(s.Times(beta).Plus(g.Times(weight)))
	size := sdk.Sum(g.Assign(sdk.Abs(s)))
	o.d.Set(o.d.Max(size.Select(r.Times(o.c).Over(size), 0)))
}
