package rule

import "github.com/optzoo/optzoo/sdk"

// Hyperball keeps a weight matrix W at its first norm, in place of weight decay (Wen and others, 2025).
// The learning rate is then the length of a step, as a share of that norm:
//
//	V = W − η‖W‖·D / ‖D‖
//	W ← ‖W‖·V / ‖V‖
type Hyperball struct{ On bool }

// Declare declares hyperball.
func (b *Hyperball) Declare(h *sdk.Hyperparameters) {
	h.Bool(&b.On, "hyperball", "keep each hidden matrix at its first norm, with no weight decay; a step's length is η times that norm")
}

// moved returns W after a step against D.
func (*Hyperball) moved(s *sdk.Step, W sdk.Tensor, eta float64, D sdk.Tensor) sdk.Expr {
	const leastNorm = 1e-10
	radius := sdk.Norm(W)
	if s.T < 2 { // some rules first move in their second step, and a branch makes a GPU wait
		s.If(radius.Not(), func() { s.Warn("a matrix starts at zero, and hyperball keeps it there") })
	}
	V := W.Minus(D.Times(radius.Times(eta).Over(sdk.Norm(D).Max(leastNorm)))).Eval()
	return V.Times(radius.Over(sdk.Norm(V).Max(leastNorm)))
}
