package moreau

// mapping is a function φ. With its value at a point it returns pull, λ ↦ ∇φλ there.
type mapping[V any] func(point V) (value V, pull func(lambda V) V)

// anchored is a mapping at a point z where it has been evaluated.
type anchored[V any] struct {
	phi      mapping[V]
	z, value V
	pull     func(lambda V) V
}

// link is a stage x′ = φ(w, x) after the forward pass.
type link[V any] struct {
	weights anchored[V] // φ(·, x) at w
	state   anchored[V] // φ(w, ·) at x
}

// newLink runs a stage at (w, x). The stage returns its pulls in w and in x.
func newLink[V any](stage func(w, x V) (next V, pullW, pullX func(V) V), w, x V) link[V] {
	inWeights := func(w V) (V, func(V) V) {
		next, pull, _ := stage(w, x)
		return next, pull
	}
	inState := func(x V) (V, func(V) V) {
		next, _, pull := stage(w, x)
		return next, pull
	}
	next, pullW, pullX := stage(w, x)
	return link[V]{
		weights: anchored[V]{phi: inWeights, z: w, value: next, pull: pullW},
		state:   anchored[V]{phi: inState, z: x, value: next, pull: pullX},
	}
}

// cost is a function to minimize, with its gradient.
type cost[V, S any] func(point V) (value S, gradient V)

// backward carries λ from the last link to the first, by the state rule. At each
// link t it calls reached with the λ at that link's output.
func (s solver[V, S]) backward(links []link[V], lambda V, reached func(t int, lambda V)) {
	for t := len(links) - 1; t >= 0; t-- {
		s.Scope(func() { reached(t, lambda) })
		if t > 0 {
			lambda = s.back(s.State, links[t].state, lambda)
		}
	}
}

// back carries λ through φ by one of the rules:
//
//	gbp   ∇φ(z)λ
//	mbp   argmin_y  λᵀφ(z − y) + ‖y‖²/2
//	ibp   argmin_y  ‖φ(z − y) − φ(z) + λ‖²/2 + γ‖y‖²/2
func (s solver[V, S]) back(rule Rule, a anchored[V], lambda V) V {
	if rule == GBP {
		return a.pull(lambda)
	}
	spring, read := 1.0, s.linear(lambda)
	if rule == IBP {
		spring, read = s.Gamma, s.mismatch(a.value, lambda)
	}
	return s.minimize(problem[V, S]{
		z:      a.z,
		spring: spring,
		energy: func(point V) reading[V, S] { return read(a.phi(point)) },
		first:  read(a.value, a.pull),
	})
}

// energyOf makes an energy out of what a mapping returns.
type energyOf[V, S any] func(value V, pull func(V) V) reading[V, S]

// linear is E = λᵀφ.
func (s solver[V, S]) linear(lambda V) energyOf[V, S] {
	return func(value V, pull func(V) V) reading[V, S] {
		return reading[V, S]{
			value: func() S { return s.Dot(lambda, value) },
			force: func() V { return pull(lambda) },
		}
	}
}

// mismatch is E = ‖φ − φ(z) + λ‖²/2. The difference comes first, lest a small λ be rounded away.
func (s solver[V, S]) mismatch(unmoved, lambda V) energyOf[V, S] {
	return func(value V, pull func(V) V) reading[V, S] {
		residual := s.Combined(1, value, -1, unmoved).Blend(1, 1, lambda)
		return reading[V, S]{
			value: func() S { return s.Dot(residual, residual).Over(2) },
			force: func() V { return pull(residual) },
		}
	}
}

// envelope returns the Moreau gradient of αh at z:
//
//	argmin_y  αh(z − y) + ‖y‖²/2
func (s solver[V, S]) envelope(alpha float64, h cost[V, S], z V) V {
	energy := func(point V) reading[V, S] {
		value, gradient := h(point)
		return reading[V, S]{
			value: func() S { return value.Times(alpha) },
			force: func() V { return s.Scaled(alpha, gradient) },
		}
	}
	return s.minimize(problem[V, S]{z: z, spring: 1, energy: energy, first: energy(z)})
}
