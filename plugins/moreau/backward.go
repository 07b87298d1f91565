package moreau

import (
	"slices"

	"github.com/optzoo/optzoo/sdk"
)

// pull is λ ↦ ∇φλ at some point. Its result is a new tensor.
type pull func(lambda sdk.Tensor) sdk.Tensor

// stageFunc is a stage x′ = φ(w, x), with its pulls in w and in x.
type stageFunc func(w, x sdk.Tensor) (next sdk.Tensor, pullW, pullX pull)

// anchored is a function φ at a point z where it has been evaluated.
type anchored struct {
	phi      func(point sdk.Tensor) (sdk.Tensor, pull)
	z, value sdk.Tensor
	pull     pull
}

// link is a stage after the forward pass.
type link struct {
	weights anchored // φ(·, x) at w
	state   anchored // φ(w, ·) at x
}

func newLink(stage stageFunc, w, x sdk.Tensor) link {
	inWeights := func(w sdk.Tensor) (sdk.Tensor, pull) {
		next, pullW, _ := stage(w, x)
		return next, pullW
	}
	inState := func(x sdk.Tensor) (sdk.Tensor, pull) {
		next, _, pullX := stage(w, x)
		return next, pullX
	}
	next, pullW, pullX := stage(w, x)
	return link{weights: anchored{inWeights, w, next, pullW}, state: anchored{inState, x, next, pullX}}
}

// cost is a function to minimize, with its gradient.
type cost func(point sdk.Tensor) (value sdk.Scalar, gradient sdk.Tensor)

// carry visits each link's place, from the last, with the λ at its output. Each visit is a scope.
//
//	λ ← state(φ(w, ·), x, λ)
func (s solver) carry(links []link, lambda sdk.Tensor, visit func(t int, lambda sdk.Tensor)) {
	for t, link := range slices.Backward(links) {
		s.Scope(func() { visit(t, lambda) })
		if t > 0 {
			lambda = s.back(s.State, link.state, lambda)
		}
	}
}

// back carries λ through φ by one of the rules:
//
//	gbp   ∇φ(z)λ
//	mbp   argmin_y  λᵀφ(z − y) + ‖y‖²/2
//	ibp   argmin_y  ‖φ(z − y) − φ(z) + λ‖²/2 + γ‖y‖²/2
func (s solver) back(rule Rule, a anchored, lambda sdk.Tensor) sdk.Tensor {
	if rule == GBP {
		return a.pull(lambda)
	}
	spring, read := 1.0, s.linear(lambda)
	if rule == IBP {
		spring, read = s.Gamma, s.mismatch(a.value, lambda)
	}
	return s.minimize(problem{
		z:      a.z,
		spring: spring,
		energy: func(point sdk.Tensor) reading { return read(a.phi(point)) },
		first:  read(a.value, a.pull),
	})
}

// energyOf makes an energy out of what a mapping returns.
type energyOf func(value sdk.Tensor, pull pull) reading

// linear is E = λᵀφ.
func (s solver) linear(lambda sdk.Tensor) energyOf {
	return func(value sdk.Tensor, pull pull) reading {
		return reading{
			value: func() sdk.Scalar { return sdk.Dot(lambda, value) },
			force: func() sdk.Tensor { return pull(lambda) },
		}
	}
}

// mismatch is E = ‖φ − φ(z) + λ‖²/2. The difference comes first, lest a small λ be rounded away.
func (s solver) mismatch(unmoved, lambda sdk.Tensor) energyOf {
	return func(value sdk.Tensor, pull pull) reading {
		residual := value.Minus(unmoved).Plus(lambda).Eval()
		return reading{
			value: func() sdk.Scalar { return sdk.Dot(residual, residual).Over(2) },
			force: func() sdk.Tensor { return pull(residual) },
		}
	}
}

// envelope returns the Moreau gradient of αh at z:
//
//	argmin_y  αh(z − y) + ‖y‖²/2
func (s solver) envelope(alpha float64, h cost, z sdk.Tensor) sdk.Tensor {
	energy := func(point sdk.Tensor) reading {
		value, gradient := h(point)
		return reading{
			value: func() sdk.Scalar { return value.Times(alpha) },
			force: func() sdk.Tensor { return gradient.Times(alpha).Eval() },
		}
	}
	return s.minimize(problem{z: z, spring: 1, energy: energy, first: energy(z)})
}
