package rule

import "github.com/optzoo/optzoo/sdk"

// Recipe is all of an optimizer but its direction: the learning rate with its schedule, gradient
// clipping, weight decay and per-role learning rates. With it, an optimizer takes every key of a suite's recipe.
//
// A step begins with [Recipe.Gradient] and ends with [Recipe.Descend].
type Recipe struct {
	Rate  Rate
	Clip  Clip
	Decay Decay
	Roles Roles
	// Penalty adds the weight decay to the gradient, as torch.optim.SGD does. Otherwise it is decoupled, as in AdamW.
	Penalty bool
	// The modifiers are off, unless [Recipe.DeclareModifiers] offers them. Hyperball acts on the hidden layers' weights.
	Cautious  Cautious
	Hyperball Hyperball

	gradient sdk.Tensor // this step's, for Cautious
}

// Declare declares the hyperparameters of all four pieces, with lr tuned between low and high.
func (r *Recipe) Declare(h *sdk.Hyperparameters, low, high float64) {
	r.Rate.Declare(h, low, high)
	r.Clip.Declare(h)
	r.Decay.Declare(h)
	r.Roles.Declare(h)
}

// DeclareModifiers declares cautious and hyperball.
func (r *Recipe) DeclareModifiers(h *sdk.Hyperparameters) {
	r.Cautious.Declare(h)
	r.Hyperball.Declare(h)
}

// Gradient returns the clipped gradient on this step's batch, plus λθ with Penalty.
func (r *Recipe) Gradient(s *sdk.Step) sdk.Tensor { return r.Prepare(s, s.Gradient()) }

// Prepare is [Recipe.Gradient] for a g that the optimizer has computed itself. It works in place, and returns g.
func (r *Recipe) Prepare(s *sdk.Step, g sdk.Tensor) sdk.Tensor {
	r.Clip.Apply(g)
	if r.Penalty {
		r.Decay.Penalize(g, s.Params())
	}
	r.gradient = r.Cautious.keep(g)
	return g
}

// Descend moves θ against the direction d, which it leaves as it is. Each block has the k of its role:
//
//	θ ← (1 − ηλ)θ − ηkd,  or θ ← θ − ηkd with Penalty
func (r *Recipe) Descend(s *sdk.Step, d sdk.Tensor) {
	r.DescendBy(s, d, func(d sdk.Tensor) {
		eta := r.Rate.At(s)
		if r.Penalty {
			r.Roles.Descend(s, eta, d)
			return
		}
		everywhere, rest := r.Decay.Split()
		rest.Shrink(s.Params(), eta)
		r.Roles.ShrinkAndDescend(s, 1-eta*everywhere, eta, d)
	})
}

// DescendBy is [Recipe.Descend] for a step of another form, which move takes. It adds the modifiers to that step.
func (r *Recipe) DescendBy(s *sdk.Step, d sdk.Tensor, move func(d sdk.Tensor)) {
	if r.Cautious.On {
		for _, block := range s.Blocks() {
			s.Scope(func() { r.Cautious.maskLayer(block.Of(d), block.Of(r.gradient), block.FanIn()) })
		}
		d = r.gradient
	}
	if !r.Hyperball.On {
		move(d)
		return
	}
	before := s.Params().Clone()
	move(d)
	for _, block := range s.Blocks() {
		if m := (Matrix{Block: block}); isHidden(block) {
			s.Scope(func() { m.Of(s.Params()).Assign(r.Hyperball.moved(s, m.Of(before), r.Rate.At(s), m.Of(d))) })
		}
	}
}
