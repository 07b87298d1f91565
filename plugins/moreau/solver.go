package moreau

// Every rule, and the Moreau gradient itself, is a problem of one form. For an
// energy E and a point z, find the y that minimizes
//
//	f(y) = E(z − y) + spring·‖y‖²/2,    ∇f(y) = spring·y − ∇E(z − y)
type problem[V, S any] struct {
	z      V
	spring float64
	energy func(point V) reading[V, S]
	// first is the energy at z, where the model has already been run.
	first reading[V, S]
}

// reading is an energy at a point. Each half is computed only if it is asked for.
type reading[V, S any] struct {
	value func() S
	force func() V // ∇E, as a new vector
}

// solver runs the inner solvers and the rules in one algebra.
type solver[V vector[V], S scalar[S]] struct {
	algebra[V, S]
	Options
}

// minimize returns a problem's y, after Iters iterations from y = 0.
func (s solver[V, S]) minimize(p problem[V, S]) V {
	if s.Inner == GD {
		return s.descend(p)
	}
	return s.barzilaiBorwein(p)
}

func (s solver[V, S]) readAt(p problem[V, S], y V) reading[V, S] {
	return p.energy(s.Combined(1, p.z, -1, y))
}

// descend is gradient descent with a fixed step t:
//
//	y ← y − t∇f(y)
func (s solver[V, S]) descend(p problem[V, S]) V {
	t := s.InnerLR
	y := p.first.force()
	y.SetScaled(t, y)
	s.Repeat(s.Iters-1, func() { y.Blend(1-t*p.spring, t, s.readAt(p, y).force()) })
	return y
}

// barzilaiBorwein takes a line search along d = −∇f, then steps that fit the last
// change u of the gradient:
//
//	t ← t⟨d, u⟩ / ⟨u, u⟩
//
// Where the curvature ⟨d, u⟩ is not positive, t stays. It never exceeds 1/spring,
// which is exact for a linear energy.
func (s solver[V, S]) barzilaiBorwein(p problem[V, S]) V {
	y := p.first.force()
	s.Scope(func() {
		d := s.Scaled(1, y)
		t, gradient := s.search(p, d, y)
		advance := func() {
			u := s.Combined(1, gradient, 1, d)
			curvature := s.Dot(d, u)
			fitted := t.Times(curvature).Over(s.Dot(u, u)).Min(1 / p.spring)
			t.Set(curvature.Greater(0).Select(fitted, t))
			y.Blend(1, t, d.SetScaled(-1, gradient))
		}
		if s.Iters > 1 {
			s.Scope(advance)
		}
		s.Repeat(max(0, s.Iters-2), func() {
			gradient.SetScaled(p.spring, y).Blend(1, -1, s.readAt(p, y).force())
			advance()
		})
	})
	return y
}

// search sets y to t·d, for a t that lowers f without going far past the line's
// minimum, and returns t and ∇f(y). It backtracks from InnerLR to where a secant
// says that the slope is 0. Slopes decide, and values only veto, because for a
// small σ the fall of f is lost in float32's rounding.
func (s solver[V, S]) search(p problem[V, S], d, y V) (t S, gradient V) {
	const tries, rounding = 30, 1e-6
	first := p.first.value()
	ceiling, descent := first.Plus(first.Abs().Times(rounding)), s.Dot(d, d)

	t, gradient = s.Scalar(s.InnerLR), s.Scaled(-1, d)
	next := s.Scalar(t)
	s.RepeatUntil(tries, func() S {
		at := s.readAt(p, y.SetScaled(t.Set(next), d))
		value := at.value().Plus(descent.Times(t).Times(t).Times(p.spring / 2))
		slope := s.Dot(gradient.SetScaled(p.spring, y).Blend(1, -1, at.force()), d)

		secant := descent.Over(descent.Plus(slope))
		next.Set(t.Times(slope.Greater(0).And(secant.Greater(0)).Select(secant.Min(0.5), 0.1)))
		settled := value.Less(ceiling).And(slope.Less(descent.Over(2)))
		return descent.Greater(0).Select(settled, 1)
	})
	return t, gradient
}
