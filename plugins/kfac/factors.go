package kfac

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// estimate holds the settings of the Fisher matrix.
type estimate struct {
	damping, decay           float64
	statsEvery, inverseEvery int
}

func (e *estimate) declare(h *sdk.Hyperparameters) {
	h.Float(&e.damping, "damping", "added to the Fisher matrix's diagonal").Above(0).SearchLog(1e-5, 1)
	h.Float(&e.decay, "decay", "the decay of the statistics' moving averages").AtLeast(0).Below(1)
	h.Int(&e.statsEvery, "stats_every", "steps from one update of the statistics to the next").AsPeriod().AtLeast(1)
	h.Int(&e.inverseEvery, "inverse_every", "steps from one factorization of A and S to the next").AsPeriod().AtLeast(1)
}

// debias makes a true mean of a moving average of the statistics so far.
func (e *estimate) debias(s *sdk.Step) float64 { return rule.Debias(e.decay, s.T/e.statsEvery) }

// factors are a layer's Kronecker factors: F ≈ T·A⊗S, for T positions. Like their
// inverses, they have no full-precision master in a 16-bit task.
type factors struct {
	*estimate
	layer sdk.Block
	A, S  sdk.Tensor
}

func newFactors(s *sdk.Setup, layer sdk.Block, e *estimate) factors {
	return factors{
		estimate: e,
		layer:    layer,
		A:        s.State(layer.Name+".A", layer.Cols, layer.Cols),
		S:        s.State(layer.Name+".S", layer.Rows, layer.Rows),
	}
}

// observe keeps the moving averages:
//
//	A ← βA + (1 − β) mean aaᵀ
//	S ← βS + (1 − β) mean ssᵀ
//
// The pass's signals are those of the mean loss, and so 1/n of the examples' own. A mean
// over k labeled predictions has a Fisher matrix k times the second moment of its gradient.
func (f factors) observe(s *sdk.Step, pass sdk.Pass) {
	n, predictions := float64(s.Batch().Size()), float64(s.Predictions())
	A, S, beta := f.A, f.S, f.decay
	s.Scope(func() { A.Assign(A.Times(beta).Plus(pass.InputMoment(f.layer).Times(1 - beta))) })
	s.Scope(func() {
		weight := s.Batch().LabeledShare().Times((1 - beta) * n * n * predictions)
		S.Assign(S.Times(beta).Plus(pass.SignalMoment(f.layer).Times(weight)))
	})
}
