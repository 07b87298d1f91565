package proximal

import (
	"github.com/optzoo/optzoo/plugins/internal/cg"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// quadratic steps to the minimum of a quadratic model of the proximal objective.
type quadratic struct {
	recipe    rule.Recipe
	damping   float64
	iters     int
	tolerance float64
}

func newQuadratic(lr, damping float64) quadratic {
	return quadratic{recipe: rule.Recipe{Rate: rule.Rate{LR: lr}, Penalty: true}, damping: damping, iters: 20, tolerance: 1e-3}
}

func (o *quadratic) Declare(h *sdk.Hyperparameters) {
	o.recipe.Rate.Declare(h, 1e-2, 1)
	h.Float(&o.damping, "damping", "the weight of the weight-space term, added to the matrix's diagonal").
		AtLeast(0).SearchLog(1e-6, 10)
	h.Int(&o.iters, "iters", "the most conjugate-gradient iterations in a step").AtLeast(1).AtMost(sdk.MaxRepeats)
	h.Float(&o.tolerance, "tolerance", "the residual at which they stop, as a share of ‖g‖").AtLeast(0).Below(1)
	o.recipe.Clip.Declare(h)
	o.recipe.Decay.Declare(h)
}

func (*quadratic) Setup(*sdk.Setup) {}

// descend does θ ← θ − η(G + λI + damping·I)⁻¹g, for the Gauss-Newton matrix G of a pass.
func (o *quadratic) descend(s *sdk.Step, pass sdk.Pass, decay rule.Decay, g sdk.Tensor) {
	everywhere, rest := decay.Split()
	times := func(v sdk.Tensor) sdk.Tensor {
		Gv := pass.GaussNewton(v)
		return rest.Penalize(Gv.Assign(Gv.Plus(v.Times(everywhere+o.damping))), v)
	}
	o.recipe.Descend(s, cg.Solve(s.Host, times, g, o.iters, o.tolerance))
}

type hessianFree struct{ quadratic }

// Step takes the loss to second order, weight decay λ included:
//
//	θ ← θ − η(G + λI + damping·I)⁻¹g
func (o *hessianFree) Step(s *sdk.Step) {
	pass := s.Batch().Forward(s.Params())
	_, lambda := s.Batch().LossAt(pass.Output)
	g := o.recipe.Prepare(s, pass.Backward(lambda))
	o.descend(s, pass, o.recipe.Decay, g)
}

type naturalGradient struct{ quadratic }

// Step takes the loss to first order, and the discrepancy on an extra batch to second:
//
//	θ ← θ − η(F + damping·I)⁻¹g
func (o *naturalGradient) Step(s *sdk.Step) {
	g := o.recipe.Gradient(s)
	o.descend(s, s.ExtraBatch(1).Forward(s.Params()), rule.Decay{}, g)
}
