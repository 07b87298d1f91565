// Package schedulefree has Schedule-Free AdamW (Defazio and others, 2024), which
// replaces a falling rate by an average of its own iterates.
package schedulefree

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves schedule-free-adamw.
var Plugin = sdk.Plugin{Name: "schedule-free", Optimizers: []sdk.Definition{{
	Name:    "schedule-free-adamw",
	Summary: "AdamW with iterate averaging in place of momentum and a schedule; evaluated at the average x",
	Equations: `v ← β₂v + (1 − β₂)g²,  with g taken at θ;  v̂ = v / (1 − β₂ᵗ⁺¹)
z ← z − η(g / (√v̂ + ε) + λθ)
x ← (1 − c)x + cz,  where c = η̄² / Ση̄² and η̄ is the highest η so far
θ ← (1 − β₁)z + β₁x`,
	Numerics: 1,
	New: func() sdk.Optimizer {
		return &adamw{recipe: rule.Recipe{Rate: rule.Rate{LR: 2.5e-3}}, beta1: 0.9, beta2: 0.999, eps: 1e-8}
	},
}}}

type adamw struct {
	recipe            rule.Recipe
	beta1, beta2, eps float64

	z, x, square           sdk.Tensor
	highestRate, weightSum sdk.Scalar
}

func (o *adamw) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, 1e-4, 1)
	h.Float(&o.beta1, "beta1", "β₁, the average's share in the point where gradients are taken").AtLeast(0).Below(1)
	h.Float(&o.beta2, "beta2", "β₂, the decay of the mean square").AtLeast(0).Below(1)
	h.Float(&o.eps, "eps", "ε, added to the root mean square").AtLeast(rule.LeastEps)
}

func (o *adamw) Setup(s *sdk.Setup) {
	o.z = s.StateLike("z", s.Params()).Set(s.Params())
	o.x = s.StateLike("x", s.Params()).Set(s.Params())
	o.square = s.MasterLike("square", s.Params())
	o.highestRate, o.weightSum = s.StateScalar("highest_rate", 0), s.StateScalar("weight_sum", 0)
	s.EvaluateAt(o.x)
}

// Step moves z as AdamW would without momentum, and x toward z:
//
//	v ← β₂v + (1 − β₂)g²
//	d = kg / (√v̂ + ε) + λθ,  with the k of each block's role
//	z ← z − ηd
//	c = η̄² / Ση̄²,  where η̄ is the highest η so far
//	x ← (1 − c)x + cz
//	θ ← (1 − β₁)z + β₁x
func (o *adamw) Step(s *sdk.Step) {
	eta, theta, g := o.recipe.Rate.At(s), s.Params(), o.recipe.Gradient(s)
	z, x, v := o.z, o.x, o.square
	v.Assign(v.Times(o.beta2).Plus(sdk.Square(g).Times(1 - o.beta2)))
	vHat := v.Times(rule.Debias(o.beta2, s.T))
	d := g.Assign(g.Over(sdk.Sqrt(vHat).Plus(o.eps)))
	d = o.recipe.Decay.Penalize(o.recipe.Roles.Scale(s, d), theta)
	z.Assign(z.Minus(d.Times(eta)))

	weight := o.highestRate.Set(o.highestRate.Max(eta)).Pow(2)
	c := weight.Select(weight.Over(o.weightSum.Set(o.weightSum.Plus(weight))), 0) // a user's scheduler may start at η = 0
	x.Assign(x.Times(s.Scalar(1).Minus(c)).Plus(z.Times(c)))
	theta.Assign(z.Times(1 - o.beta1).Plus(x.Times(o.beta1)))
}
