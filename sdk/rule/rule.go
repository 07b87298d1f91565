// Package rule has the pieces that many optimizers share: SGD, momentum, RMSprop
// and Adam as directions, rate schedules, gradient clipping, weight decay and
// per-role learning rates. [Recipe] has the last four in one, and [AdamWRest]
// has them for an optimizer that trains only weight matrices. Both can add the
// modifiers [Cautious] and [Hyperball]. [NewtonSchulz] is Muon's orthogonalization.
//
// A piece is a field of an optimizer, which passes on Declare and Setup to it.
package rule

import (
	"math"

	"github.com/optzoo/optzoo/sdk"
)

// LeastEps is the floor of an ε that guards a division. One much smaller is 0 in
// float32, and a zero gradient would then give NaN.
const LeastEps = 1e-36

// Rule turns gradients into directions d, for steps θ ← θ − ηd.
type Rule interface {
	// Setup makes state, under the given name, for gradients in the shape of like.
	Setup(s *sdk.Setup, name string, like sdk.Tensor)
	// Direction takes in the gradient number t, from 0. It may overwrite g, which
	// saves a pass over memory, and its result must be left as it is.
	Direction(t int, g sdk.Tensor) sdk.Tensor
}

// SGD follows the gradient itself:
//
//	d = g
type SGD struct{}

// Declare declares nothing.
func (SGD) Declare(*sdk.Hyperparameters) {}

// Setup implements [Rule].
func (SGD) Setup(*sdk.Setup, string, sdk.Tensor) {}

// Direction implements [Rule].
func (SGD) Direction(_ int, g sdk.Tensor) sdk.Tensor { return g }

// Momentum follows a velocity:
//
//	v ← μv + g
//	d = v, or g + μv with Nesterov
type Momentum struct {
	Mu       float64
	Nesterov bool
	velocity sdk.Tensor
}

// NewMomentum returns the rule with μ = 0.9.
func NewMomentum() *Momentum { return &Momentum{Mu: 0.9} }

// Declare declares momentum and nesterov.
func (r *Momentum) Declare(h *sdk.Hyperparameters) {
	r.DeclareMu(h)
	h.Bool(&r.Nesterov, "nesterov", "look ahead along the velocity")
}

// DeclareMu declares momentum alone.
func (r *Momentum) DeclareMu(h *sdk.Hyperparameters) {
	h.Float(&r.Mu, "momentum", "μ, the share of the velocity that is kept").AtLeast(0).Below(1)
}

// Setup implements [Rule].
func (r *Momentum) Setup(s *sdk.Setup, name string, like sdk.Tensor) {
	r.velocity = s.StateLike(name+".velocity", like)
}

// Direction implements [Rule].
func (r *Momentum) Direction(_ int, g sdk.Tensor) sdk.Tensor {
	v := r.velocity
	v.Assign(v.Times(r.Mu).Plus(g))
	if r.Nesterov {
		return g.Assign(g.Plus(v.Times(r.Mu)))
	}
	return v
}

// RMSprop divides the gradient by its recent size:
//
//	v ← αv + (1 − α)g²
//	d = g / (√v + ε)
type RMSprop struct {
	Alpha, Eps float64
	square     sdk.Tensor
}

// NewRMSprop returns the rule with PyTorch's defaults.
func NewRMSprop() *RMSprop { return &RMSprop{Alpha: 0.99, Eps: 1e-8} }

// Declare declares alpha and eps.
func (r *RMSprop) Declare(h *sdk.Hyperparameters) {
	h.Float(&r.Alpha, "alpha", "α, the decay of the mean square").AtLeast(0).Below(1)
	h.Float(&r.Eps, "eps", "ε, added to the root mean square").AtLeast(LeastEps)
}

// Setup implements [Rule].
func (r *RMSprop) Setup(s *sdk.Setup, name string, like sdk.Tensor) {
	r.square = s.MasterLike(name+".square", like)
}

// Direction implements [Rule].
func (r *RMSprop) Direction(_ int, g sdk.Tensor) sdk.Tensor {
	v := r.square
	v.Assign(v.Times(r.Alpha).Plus(sdk.Square(g).Times(1 - r.Alpha)))
	return g.Assign(g.Over(sdk.Sqrt(v).Plus(r.Eps)))
}

// Adam divides the gradient's recent mean by its recent size:
//
//	m ← β₁m + (1 − β₁)g
//	v ← β₂v + (1 − β₂)g²
//	d = m̂ / (√v̂ + ε),  where m̂ = m / (1 − β₁ᵗ⁺¹) and v̂ = v / (1 − β₂ᵗ⁺¹)
type Adam struct {
	Beta1, Beta2, Eps float64
	// FullPrecision keeps m in float32 in a 16-bit task, as v always is.
	FullPrecision bool
	// Nesterov looks ahead, with β₁m + (1 − β₁)g for the m in m̂.
	Nesterov     bool
	mean, square sdk.Tensor
}

// NewAdam returns the rule with PyTorch's defaults.
func NewAdam() *Adam { return &Adam{Beta1: 0.9, Beta2: 0.999, Eps: 1e-8} }

// Declare declares beta1, beta2 and eps.
func (r *Adam) Declare(h *sdk.Hyperparameters) {
	h.Float(&r.Beta1, "beta1", "β₁, the decay of the mean").AtLeast(0).Below(1)
	h.Float(&r.Beta2, "beta2", "β₂, the decay of the mean square").AtLeast(0).Below(1)
	h.Float(&r.Eps, "eps", "ε, added to the root mean square").AtLeast(LeastEps)
}

// Setup implements [Rule].
func (r *Adam) Setup(s *sdk.Setup, name string, like sdk.Tensor) {
	if r.FullPrecision {
		r.mean = s.MasterLike(name+".mean", like)
	} else {
		r.mean = s.StateLike(name+".mean", like)
	}
	r.square = s.MasterLike(name+".square", like)
}

// Direction implements [Rule].
func (r *Adam) Direction(t int, g sdk.Tensor) sdk.Tensor {
	r.Learn(g)
	m := r.mean
	if r.Nesterov {
		m = g.Assign(m.Times(r.Beta1).Plus(g.Times(1 - r.Beta1)))
	}
	return g.Assign(r.Normalize(t, m.Times(Debias(r.Beta1, t))))
}

// Learn takes a gradient into m and v.
func (r *Adam) Learn(g sdk.Tensor) {
	m, v := r.mean, r.square
	m.Assign(m.Times(r.Beta1).Plus(g.Times(1 - r.Beta1)))
	v.Assign(v.Times(r.Beta2).Plus(sdk.Square(g).Times(1 - r.Beta2)))
}

// Normalize is x / (√v̂ + ε), once v has learned the gradient number t.
func (r *Adam) Normalize(t int, x sdk.Expr) sdk.Expr {
	return x.Over(sdk.Sqrt(r.square.Times(Debias(r.Beta2, t))).Plus(r.Eps))
}

// Mean returns m, which is not debiased.
func (r *Adam) Mean() sdk.Tensor { return r.mean }

// Debias returns 1 / (1 − βᵗ⁺¹), which makes a true mean of a moving average that
// began at zero and has just taken in its term number t.
func Debias(beta float64, t int) float64 {
	return 1 / (1 - math.Pow(beta, float64(t+1)))
}

// Names lists the rules that [Named] knows.
func Names() []string { return []string{"sgd", "sgdm", "rmsprop", "adam"} }

// Named returns one of [Names], with its defaults.
func Named(name string) Rule {
	switch name {
	case "sgd":
		return SGD{}
	case "sgdm":
		return NewMomentum()
	case "rmsprop":
		return NewRMSprop()
	case "adam":
		return NewAdam()
	}
	panic("rule: no rule is named " + name)
}
