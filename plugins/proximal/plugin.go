// Package proximal has the optimizers that minimize the proximal objective, or an
// approximation of it, afresh at each step: hessian-free, natural-gradient and ppm.
// They are the ideals that APO amortizes, and suit small models.
package proximal

import (
	"github.com/optzoo/optzoo/plugins/internal/lookahead"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves the proximal family.
var Plugin = sdk.Plugin{Name: "proximal", Optimizers: []sdk.Definition{
	{
		Name:    "hessian-free",
		Summary: "damped Gauss-Newton steps, by conjugate gradients",
		Equations: "G is the Gauss-Newton matrix of the loss, on the gradient's batch\n" +
			"θ ← θ − η(G + λI + damping·I)⁻¹g",
		Needs:    []sdk.Need{sdk.NeedGaussNewton},
		Numerics: 1,
		New:      func() sdk.Optimizer { return &hessianFree{newQuadratic(1, 1)} },
	},
	{
		Name:    "natural-gradient",
		Summary: "the gradient under the exact, damped Fisher matrix, by conjugate gradients",
		Equations: "F is the Hessian of the discrepancy D, on an extra batch\n" +
			"θ ← θ − η(F + damping·I)⁻¹g",
		Needs:    []sdk.Need{sdk.NeedGaussNewton},
		Numerics: 2,
		New:      func() sdk.Optimizer { return &naturalGradient{newQuadratic(0.1, 1)} },
	},
	{
		Name:      "ppm",
		Summary:   "the stochastic proximal point method, with a function-space and a weight-space term",
		Equations: lookahead.Equations + "θ ← θ − ηΔ,  for the Δ that minimizes Q",
		Needs:     []sdk.Need{sdk.NeedDiscrepancy, sdk.NeedGaussNewton},
		Numerics:  1,
		New: func() sdk.Optimizer {
			return &proximalPoint{
				rate:      rule.Rate{LR: 1},
				objective: lookahead.Objective{FSD: 1, WSD: 1},
				iters:     10,
				cgIters:   10,
				tolerance: 1e-3,
			}
		},
	},
}}
