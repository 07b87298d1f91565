package moreau

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// direct takes the Moreau gradient of the whole loss, without stages.
type direct struct {
	rate    rule.Rate
	decay   rule.Decay
	options Options
}

func (o *direct) Declare(h *sdk.Hyperparameters) {
	o.rate.Declare(h, 1e-2, 100)
	o.options.declareSolver(h, "the inner solver: fixed steps, or a line search and Barzilai–Borwein steps", GD, BB)
	o.decay.Declare(h)
}

func (*direct) Setup(*sdk.Setup) {}

// Step moves against the Moreau gradient:
//
//	θ ← θ − argmin_y  ηJ(θ − y) + ‖y‖²/2
func (o *direct) Step(s *sdk.Step) {
	loss := func(theta sdk.Tensor) (sdk.Scalar, sdk.Tensor) { return o.decay.Objective(s.Batch(), theta) }
	s.Params().Sub(onHost(s, o.options).envelope(o.rate.At(s), loss, s.Params()))
}
