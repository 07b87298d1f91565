package rule

import "github.com/optzoo/optzoo/sdk"

// Decay is weight decay λ. An optimizer uses it in one of two ways: as a penalty
// (λ/2)‖θ‖² on the loss, or decoupled, as a shrinking of θ at each step.
type Decay struct {
	Lambda float64
}

// Declare declares weight_decay.
func (d *Decay) Declare(h *sdk.Hyperparameters) {
	h.Float(&d.Lambda, "weight_decay", "λ, the weight decay").AtLeast(0)
}

// Gradient returns the gradient of the penalized loss on this step's batch.
func (d *Decay) Gradient(s *sdk.Step) sdk.Tensor { return d.Penalize(s.Gradient(), s.Params()) }

// Penalize does g ← g + λθ.
func (d *Decay) Penalize(g, theta sdk.Tensor) sdk.Tensor {
	if d.Lambda == 0 {
		return g
	}
	return g.AddScaled(d.Lambda, theta)
}

// Objective returns the penalized loss on a batch at theta, and its gradient.
func (d *Decay) Objective(batch sdk.Batch, theta sdk.Tensor) (sdk.Scalar, sdk.Tensor) {
	loss, g := batch.Gradient(theta)
	if d.Lambda == 0 {
		return loss, g
	}
	return loss.Plus(sdk.Dot(theta, theta).Times(d.Lambda / 2)), d.Penalize(g, theta)
}

// Descend takes a step with decoupled decay: θ ← (1 − ηλ)θ − ηd.
func (d *Decay) Descend(theta sdk.Tensor, eta float64, direction sdk.Tensor) {
	theta.Blend(1-eta*d.Lambda, -eta, direction)
}
