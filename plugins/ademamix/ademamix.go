// Package ademamix has AdEMAMix (Pagliardini, Ablin and Grangier, 2024): AdamW with a second, much slower mean of the gradient.
package ademamix

import (
	"math"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves ademamix.
var Plugin = sdk.Plugin{Name: "ademamix", Optimizers: []sdk.Definition{{
	Name:    "ademamix",
	Summary: "AdamW with a second mean of the gradient, which remembers thousands of steps",
	Equations: `m̂ and v̂ are Adam's
s ← β₃s + (1 − β₃)g
θ ← (1 − ηλ)θ − η(m̂ + αs) / (√v̂ + ε)`,
	Numerics: 1,
	New: func() sdk.Optimizer {
		return &ademamix{recipe: rule.Recipe{Rate: rule.Rate{LR: 1e-3}}, adam: rule.NewAdam(), beta3: 0.9999, alpha: 2}
	},
}}}

type ademamix struct {
	recipe                  rule.Recipe
	adam                    *rule.Adam
	beta3, alpha, rampShare float64

	slow sdk.Tensor
}

func (o *ademamix) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, 1e-5, 1e-1)
	o.adam.Declare(h)
	h.Float(&o.beta3, "beta3", "β₃, the decay of the slow mean").AtLeast(0).Below(1)
	h.Float(&o.alpha, "alpha", "α, the weight of the slow mean").AtLeast(0).SearchLog(1, 30)
	h.Float(&o.rampShare, "ramp_share", "the first share of the trial, over which α climbs from 0, and β₃ from β₁").AtLeast(0).AtMost(1)
	o.recipe.DeclareModifiers(h)
}

func (o *ademamix) Setup(s *sdk.Setup) {
	o.adam.Setup(s, "adam", s.Params())
	o.slow = s.MasterLike("slow", s.Params()) // 16 bits would round each step's change away
}

// Step adds the slow mean s to Adam's:
//
//	s ← β₃s + (1 − β₃)g
//	θ ← (1 − ηλ)θ − η(m̂ + αs) / (√v̂ + ε)
func (o *ademamix) Step(s *sdk.Step) {
	g := o.recipe.Gradient(s)
	alpha, beta3 := o.ramped(s)
	o.adam.Learn(g)
	o.slow.Assign(o.slow.Times(beta3).Plus(g.Times(1 - beta3)))
	mixed := o.adam.Mean().Times(rule.Debias(o.adam.Beta1, s.T)).Plus(o.slow.Times(alpha))
	o.recipe.Descend(s, g.Assign(o.adam.Normalize(s.T, mixed)))
}

// ramped returns this step's α and β₃. On the ramp, α and the half-life of s grow linearly.
func (o *ademamix) ramped(s *sdk.Step) (alpha, beta3 float64) {
	progress := float64(s.T+1) / (o.rampShare * float64(s.Total()))
	if progress >= 1 {
		return o.alpha, o.beta3
	}
	halfLife := func(beta float64) float64 { return -1 / math.Log2(beta) }
	return progress * o.alpha, math.Exp2(-1 / ((1-progress)*halfLife(o.adam.Beta1) + progress*halfLife(o.beta3)))
}
