package rule

import "github.com/optzoo/optzoo/sdk"

// Decay is weight decay λ. An optimizer uses it in one of two ways: as a penalty
// (λ/2)‖θ‖² on the loss, or decoupled, as a shrinking of θ at each step.
type Decay struct {
	Lambda float64
	// On is "matrices" to leave all but [sdk.Tensor.Matrices] alone. The methods then need the whole of θ.
	On string
}

// Declare declares weight_decay and weight_decay_on.
func (d *Decay) Declare(h *sdk.Hyperparameters) {
	h.Float(&d.Lambda, "weight_decay", "λ, the weight decay").AtLeast(0)
	h.Choice(&d.On, "weight_decay_on", "what decays; matrices leaves out biases, norms and embeddings", "all", "matrices")
}

// Split returns the λ that all of θ has, for a formula to take in, and the decay that this leaves.
func (d *Decay) Split() (everywhere float64, rest *Decay) {
	if d.On == "matrices" {
		return 0, d
	}
	return d.Lambda, &Decay{}
}

// parts returns the views of x, a tensor like θ, that decay.
func (d *Decay) parts(x sdk.Tensor) []sdk.Tensor {
	switch {
	case d.Lambda == 0:
		return nil
	case d.On == "matrices":
		return x.Matrices()
	}
	return []sdk.Tensor{x}
}

// Gradient returns the gradient of the penalized loss on this step's batch.
func (d *Decay) Gradient(s *sdk.Step) sdk.Tensor { return d.Penalize(s.Gradient(), s.Params()) }

// Penalize does g ← g + λθ.
func (d *Decay) Penalize(g, theta sdk.Tensor) sdk.Tensor {
	weights := d.parts(theta)
	for i, part := range d.parts(g) {
		part.Assign(part.Plus(weights[i].Times(d.Lambda)))
	}
	return g
}

// PenalizeLoss returns loss + (λ/2)‖θ‖².
func (d *Decay) PenalizeLoss(loss sdk.Scalar, theta sdk.Tensor) sdk.Scalar {
	for _, w := range d.parts(theta) {
		loss = loss.Plus(sdk.Dot(w, w).Times(d.Lambda / 2))
	}
	return loss
}

// Objective returns the penalized loss on a batch at theta, and its gradient.
func (d *Decay) Objective(batch sdk.Batch, theta sdk.Tensor) (sdk.Scalar, sdk.Tensor) {
	loss, g := batch.Gradient(theta)
	return d.PenalizeLoss(loss, theta), d.Penalize(g, theta)
}

// Shrink does θ ← (1 − ηλ)θ.
func (d *Decay) Shrink(theta sdk.Tensor, eta float64) {
	for _, w := range d.parts(theta) {
		w.Assign(w.Times(1 - eta*d.Lambda))
	}
}

// Descend takes a step with decoupled decay: θ ← (1 − ηλ)θ − ηd.
func (d *Decay) Descend(theta sdk.Tensor, eta float64, direction sdk.Tensor) {
	everywhere, rest := d.Split()
	rest.Shrink(theta, eta)
	theta.Assign(theta.Times(1 - eta*everywhere).Minus(direction.Times(eta)))
}
