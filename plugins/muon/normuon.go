package muon

import (
	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// normuon is NorMuon (Li and others, 2025), which evens out Muon's step between a layer's neurons.
type normuon struct {
	*muon
	beta2 float64

	squares []sdk.Tensor // a column for each matrix
}

func (o *normuon) Declare(h *sdk.Hyperparameters) {
	o.muon.Declare(h)
	h.Float(&o.beta2, "beta2", "β₂, the decay of each row's mean square").AtLeast(0).Below(1)
}

func (o *normuon) Setup(s *sdk.Setup) {
	o.split.Setup(s, func(m rule.Matrix) {
		o.addMomentum(s, m)
		o.squares = append(o.squares, s.Master(m.Block.Name+".rows.square", m.Block.Rows, 1))
	})
}

// Step divides each row of Muon's direction X by its recent size, and keeps the norm of the whole:
//
//	v ← β₂v + (1 − β₂)·the mean of each row of X²
//	Y = X / (√v + ε)
//	W ← (1 − ηλ)W − ηY·‖X‖ / ‖Y‖
func (o *normuon) Step(s *sdk.Step) {
	const eps = 1e-10
	o.split.Step(s, func(m rule.Matrix, G sdk.Tensor) sdk.Tensor {
		X, v := o.direction(s, m, G), o.squares[m.Index]
		rows := modes.RowSums(s.Host, sdk.Square(X).Eval())
		v.Assign(v.Times(o.beta2).Plus(rows.Times((1 - o.beta2) / float64(X.Cols()))))
		gains := sdk.Pow(sdk.Sqrt(v).Plus(eps), -1).Eval()
		normX, normY := sdk.Sum(rows).Sqrt(), sdk.Norm(sdk.Sqrt(rows).Times(gains).Eval())
		return X.Assign(X.Times(gains.Times(normX.Over(normY.Plus(eps)))))
	})
}
