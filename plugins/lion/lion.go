// Package lion has Lion (Chen and others, 2023), which follows only the sign of a moving average.
package lion

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves lion.
var Plugin = sdk.Plugin{Name: "lion", Optimizers: []sdk.Definition{{
	Name:      "lion",
	Summary:   "the sign of the gradient's recent mean",
	Equations: "θ ← (1 − ηλ)θ − η sign(β₁m + (1 − β₁)g)\nm ← β₂m + (1 − β₂)g",
	Numerics:  1,
	New: func() sdk.Optimizer {
		return &lion{recipe: rule.Recipe{Rate: rule.Rate{LR: 1e-4}}, beta1: 0.9, beta2: 0.99}
	},
}}}

type lion struct {
	recipe       rule.Recipe
	beta1, beta2 float64
	mean         sdk.Tensor
}

func (o *lion) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, 1e-6, 1e-2)
	h.Float(&o.beta1, "beta1", "β₁, the mean's share in the step").AtLeast(0).Below(1)
	h.Float(&o.beta2, "beta2", "β₂, the decay of the mean").AtLeast(0).Below(1)
	o.recipe.DeclareModifiers(h)
}

func (o *lion) Setup(s *sdk.Setup) {
	o.mean = s.StateLike("mean", s.Params())
}

// Step moves every parameter by the same length:
//
//	d = sign(β₁m + (1 − β₁)g)
//	θ ← (1 − ηλ)θ − ηd
//	m ← β₂m + (1 − β₂)g
func (o *lion) Step(s *sdk.Step) {
	m, g := o.mean, o.recipe.Gradient(s)
	d := sdk.Sign(m.Times(o.beta1).Plus(g.Times(1 - o.beta1))).Eval()
	o.recipe.Descend(s, d)
	m.Assign(m.Times(o.beta2).Plus(g.Times(1 - o.beta2)))
}
