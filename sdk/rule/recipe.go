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
}

// Declare declares the hyperparameters of all four pieces, with lr tuned between low and high.
func (r *Recipe) Declare(h *sdk.Hyperparameters, low, high float64) {
	r.Rate.Declare(h, low, high)
	r.Clip.Declare(h)
	r.Decay.Declare(h)
	r.Roles.Declare(h)
}

// Gradient returns the clipped gradient on this step's batch, plus λθ with Penalty.
func (r *Recipe) Gradient(s *sdk.Step) sdk.Tensor {
	g := r.Clip.Gradient(s)
	if r.Penalty {
		return r.Decay.Penalize(g, s.Params())
	}
	return g
}

// Descend moves θ against the direction d, which it leaves as it is. Each block has the k of its role:
//
//	θ ← (1 − ηλ)θ − ηkd,  or θ ← θ − ηkd with Penalty
func (r *Recipe) Descend(s *sdk.Step, d sdk.Tensor) {
	eta := r.Rate.At(s)
	if r.Penalty {
		r.Roles.Descend(s, eta, d)
		return
	}
	everywhere, rest := r.Decay.Split()
	rest.Shrink(s.Params(), eta)
	r.Roles.ShrinkAndDescend(s, 1-eta*everywhere, eta, d)
}
