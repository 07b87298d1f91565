// Package adagrad has diagonal AdaGrad (Duchi, Hazan and Singer, 2011), with the defaults of torch.optim.
package adagrad

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves adagrad.
var Plugin = sdk.Plugin{Name: "adagrad", Optimizers: []sdk.Definition{{
	Name:      "adagrad",
	Summary:   "the gradient over the root of all its past squares",
	Equations: "v ← v + g²\nθ ← θ − ηg / (√v + ε)",
	Numerics:  1,
	New: func() sdk.Optimizer {
		return &adagrad{recipe: rule.Recipe{Rate: rule.Rate{LR: 1e-2}, Penalty: true}, eps: 1e-10}
	},
}}}

type adagrad struct {
	recipe  rule.Recipe
	eps     float64
	squares sdk.Tensor
}

func (o *adagrad) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, 1e-4, 1)
	h.Float(&o.eps, "eps", "ε, added to the root").AtLeast(rule.LeastEps)
}

func (o *adagrad) Setup(s *sdk.Setup) {
	o.squares = s.MasterLike("squares", s.Params())
}

// Step slows each parameter by the gradients that it has seen:
//
//	v ← v + g²
//	d = g / (√v + ε)
//	θ ← θ − ηd
func (o *adagrad) Step(s *sdk.Step) {
	v, g := o.squares, o.recipe.Gradient(s)
	v.Assign(v.Plus(sdk.Square(g)))
	d := g.Assign(g.Over(sdk.Sqrt(v).Plus(o.eps)))
	o.recipe.Descend(s, d)
}
