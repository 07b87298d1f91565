package apoprecond

import "github.com/optzoo/optzoo/sdk"

// stepLimit shortens a step that is too long to be a proximal one. An exact proximal step Δ in the metric (ηP)⁻¹ has
// J(θ − Δ) + ‖Δ‖²/2 ≤ J(θ), and no loss is negative. With Δ = ηPv, that bounds it:
//
//	⟨v, Δ⟩/2 ≤ J
//
// The meta-steps can't see to this themselves. One hard batch can start a blow-up that takes
// fewer steps than lie between two of them, and each changes P by only about meta_lr.
type stepLimit struct {
	multiple float64
	// meanLoss is J, averaged over the batches that v remembers, so that one easy batch doesn't erase v.
	// It is 0 until a loss has been seen.
	meanLoss sdk.Scalar
}

func (l *stepLimit) declare(h *sdk.Hyperparameters) {
	h.Float(&l.multiple, "step_limit", "the most that ⟨V, Δ⟩/2 may be, as a multiple of the recent loss; 0 for no limit, as in the paper").
		AtLeast(0)
}

func (l *stepLimit) on() bool { return l.multiple > 0 }

func (l *stepLimit) setup(s *sdk.Setup) { l.meanLoss = s.StateScalar("mean_loss", 0) }

// observe takes in a step's loss:
//
//	J̄ ← μJ̄ + (1 − μ)J,  from the first J
func (l *stepLimit) observe(mu float64, loss sdk.Scalar) {
	mean := l.meanLoss.Times(mu).Plus(loss.Times(1 - mu))
	l.meanLoss.Set(l.meanLoss.Greater(0).Select(mean, loss))
}

// factor returns what v and Δ must both be multiplied by, given ⟨v, Δ⟩. Within the limit it is exactly 1.
func (l *stepLimit) factor(squaredLength sdk.Scalar) sdk.Scalar {
	most := l.meanLoss.Max(0).Times(2 * l.multiple)
	return squaredLength.Greater(most).Select(most.Over(squaredLength).Sqrt(), 1)
}
