// Package moreau has the methods of Differentiable Programming à la Moreau
// (Roulet and Harchaoui, 2022): as optimizers in [Plugin], and as the function
// [Gradient], for chains of your own.
//
// The Moreau gradient of f at w, with step size α, is
//
//	argmin_v  αf(w − v) + ‖v‖²/2
//
// For a chain of stages x′ = φ(w, x), one backward pass approximates it, by solving
// a small problem at each stage where back-propagation takes a product.
package moreau

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/optzoo/optzoo/sdk"
)

// Stage is a link x′ = φ(w, x) of a chain. With x′ it returns pull, which gives
// the gradients of λᵀφ in w and in x. Neither may change its arguments.
type Stage func(w, x []float64) (next []float64, pull func(lambda []float64) (dw, dx []float64))

// Cost is a function h of the chain's last state, with its gradient.
type Cost func(x []float64) (value float64, gradient []float64)

// Chain is the function f(w₁, …, w_T) = h(x_T), where x_t = φ_t(w_t, x_{t−1}).
type Chain struct {
	Start  []float64 // x₀
	Stages []Stage
	Cost   Cost
}

func (f Chain) check(w [][]float64, alpha float64) error {
	missing := slices.IndexFunc(f.Stages, func(stage Stage) bool { return stage == nil })
	switch {
	case f.Cost == nil:
		return errors.New("moreau: the chain has no Cost")
	case missing >= 0:
		return fmt.Errorf("moreau: stage %d is nil", missing)
	case len(w) != len(f.Stages):
		return fmt.Errorf("moreau: %d stages need as many slices of weights, not %d", len(f.Stages), len(w))
	case !(alpha > 0) || math.IsInf(alpha, 1):
		return fmt.Errorf("moreau: alpha is %g, and must be finite and above 0", alpha)
	}
	return nil
}

// Rule is a way to carry a vector λ back through a function φ at a point z.
type Rule = string

// The rules.
const (
	GBP Rule = "gbp" // ∇φ(z)λ: ordinary back-propagation
	MBP Rule = "mbp" // argmin_y λᵀφ(z − y) + ‖y‖²/2: the Moreau gradient
	IBP Rule = "ibp" // argmin_y ‖φ(z − y) − φ(z) + λ‖²/2 + γ‖y‖²/2: a regularized inverse
)

// Solver is a way to approach a rule's minimum, from y = 0.
type Solver = string

// The solvers.
const (
	GD Solver = "gd" // gradient descent with a fixed step
	BB Solver = "bb" // a line search, then Barzilai–Borwein steps
)

// Options choose the rules and their solver. A field left at zero takes its default.
type Options struct {
	State, Weight Rule    // for the next λ, and for a stage's result; MBP
	Inner         Solver  // GD
	Iters         int     // the solver's iterations; 2
	InnerLR       float64 // GD's step, and BB's first try; 1
	Gamma         float64 // IBP's γ; 1/2
}

func (o Options) withDefaults() Options {
	return Options{
		State:   cmp.Or(o.State, MBP),
		Weight:  cmp.Or(o.Weight, MBP),
		Inner:   cmp.Or(o.Inner, GD),
		Iters:   cmp.Or(o.Iters, 2),
		InnerLR: cmp.Or(o.InnerLR, 1),
		Gamma:   cmp.Or(o.Gamma, 0.5),
	}
}

func (o Options) check() error {
	rules := []Rule{GBP, MBP, IBP}
	switch {
	case !slices.Contains(rules, o.State) || !slices.Contains(rules, o.Weight):
		return fmt.Errorf("moreau: the rules are %q and %q, and each must be one of %q", o.State, o.Weight, rules)
	case o.Inner != GD && o.Inner != BB:
		return fmt.Errorf("moreau: the solver is %q, and must be %q or %q", o.Inner, GD, BB)
	case o.Iters < 0 || o.InnerLR < 0 || o.Gamma < 0:
		return fmt.Errorf("moreau: Iters, InnerLR and Gamma are %d, %g and %g, and none may be negative", o.Iters, o.InnerLR, o.Gamma)
	}
	return nil
}

// Gradient is the paper's auto_m_grad. It returns f(w), and the Moreau gradient
// of f at w with step size alpha, by one backward pass. Like w, that has a slice
// for each stage. It includes alpha, so a Moreau step subtracts it as it is.
func Gradient(f Chain, w [][]float64, alpha float64, options Options) (value float64, gradient [][]float64, err error) {
	local := sdk.NewLocal()
	s := solver{Host: local.Host, Options: options.withDefaults()}
	if err := cmp.Or(s.check(), f.check(w, alpha)); err != nil {
		return 0, nil, err
	}

	x, links := local.Column(f.Start), make([]link, len(w))
	for t, stage := range f.Stages {
		links[t] = newLink(stage.on(local), local.Column(w[t]), x)
		x = links[t].state.value
	}
	h := func(x sdk.Tensor) (sdk.Scalar, sdk.Tensor) {
		value, gradient := f.Cost(local.Floats(x))
		return local.Scalar(value), local.Column(gradient)
	}
	gradient = make([][]float64, len(w))
	s.carry(links, s.envelope(alpha, h, x), func(t int, lambda sdk.Tensor) {
		gradient[t] = local.Floats(s.back(s.Weight, links[t].weights, lambda))
	})
	value, _ = f.Cost(local.Floats(x))
	return value, gradient, nil
}

// on gives the stage as a function of tensors.
func (stage Stage) on(local sdk.Local) stageFunc {
	return func(w, x sdk.Tensor) (_ sdk.Tensor, pullW, pullX pull) {
		next, back := stage(local.Floats(w), local.Floats(x))
		pullW = func(lambda sdk.Tensor) sdk.Tensor {
			dw, _ := back(local.Floats(lambda))
			return local.Column(dw)
		}
		pullX = func(lambda sdk.Tensor) sdk.Tensor {
			_, dx := back(local.Floats(lambda))
			return local.Column(dx)
		}
		return local.Column(next), pullW, pullX
	}
}
