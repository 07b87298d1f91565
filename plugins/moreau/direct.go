package moreau

import (
	"math"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// direct takes the Moreau gradient of the whole loss, without stages.
type direct struct {
	rate    rule.Rate
	clip    rule.Clip
	decay   rule.Decay
	roles   rule.Roles
	options Options
}

func (o *direct) Declare(h *sdk.Hyperparameters) {
	o.rate.Declare(h, 1e-2, 100)
	o.rate.DeclareAdaptAt(h, "the envelope")
	o.options.declareSolver(h, "the inner solver: fixed steps, or a line search and Barzilai–Borwein steps", GD, BB)
	o.clip.Declare(h)
	o.decay.Declare(h)
	o.roles.Declare(h)
}

func (*direct) Setup(*sdk.Setup) {}

// Step moves against the Moreau gradient y, whose step size α is the peak rate. K holds the roles' multipliers.
//
//	y = argmin_y  αJ(θ − √K y) + ‖y‖²/2
//	g = y/(α√K)
//	θ ← θ − ηKg
func (o *direct) Step(s *sdk.Step) {
	alpha := envelopeStep(s, &o.rate)
	y := solver{s.Host, o.options}.envelope(alpha, o.stretchedLoss(s), s.Params())
	g := o.clip.Apply(o.rolesTo(-0.5).Scale(s, y.Assign(y.Times(1/alpha))))
	o.roles.Descend(s, o.rate.At(s), g)
}

// stretchedLoss returns z ↦ J(θ + √K(z − θ)).
func (o *direct) stretchedLoss(s *sdk.Step) cost {
	loss := func(z sdk.Tensor) (sdk.Scalar, sdk.Tensor) { return o.decay.Objective(s.Batch(), z) }
	if o.roles == (rule.Roles{Embedding: 1, Vector: 1, Output: 1}) {
		return loss
	}
	theta, root := s.Params(), o.rolesTo(0.5)
	return func(z sdk.Tensor) (sdk.Scalar, sdk.Tensor) {
		move := root.Scale(s, z.Minus(theta).Eval())
		value, gradient := loss(move.Assign(move.Plus(theta)))
		return value, root.Scale(s, gradient)
	}
}

// rolesTo returns a power of K.
func (o *direct) rolesTo(power float64) *rule.Roles {
	k := o.roles
	return &rule.Roles{Embedding: math.Pow(k.Embedding, power), Vector: math.Pow(k.Vector, power), Output: math.Pow(k.Output, power)}
}
