// Package mars has MARS (Yuan, Liu, Wu, Zhou and Gu, 2024): AdamW on a gradient whose variance is
// reduced. It is the authors' default form, which takes the last gradient from the last batch.
package mars

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves mars.
var Plugin = sdk.Plugin{Name: "mars", Optimizers: []sdk.Definition{{
	Name:    "mars",
	Summary: "AdamW on the gradient plus a share of its last change, for matrices; plain AdamW for the rest",
	Equations: `C = G + γβ₁ / (1 − β₁)·(G − the last G)
C ← C / max(1, ‖C‖)
W ← (1 − ηλ)W − ηM̂ / (√V̂ + ε),  where M̂ and V̂ are Adam's moments of C`,
	Numerics: 1,
	New: func() sdk.Optimizer {
		o := &mars{adam: rule.Adam{Beta1: 0.95, Beta2: 0.99, Eps: 1e-8}, gamma: 0.025}
		o.split = rule.AdamWRest{Rate: rule.Rate{LR: 3e-3}, AdamLR: 3e-3, AdamDecay: 0.1, Owns: o.owns}
		return o
	},
}}}

type mars struct {
	split        rule.AdamWRest
	adam         rule.Adam // the settings of each matrix's
	gamma        float64
	convolutions bool

	matrices []*matrix
}

type matrix struct {
	adam rule.Adam
	last sdk.Tensor
}

func (o *mars) Declare(h *sdk.Hyperparameters) {
	o.split.Declare(h, 1e-5, 1e-1)
	o.adam.Declare(h)
	h.Float(&o.gamma, "gamma", "γ, the strength of the correction").AtLeast(0)
	h.Bool(&o.convolutions, "convolutions", "take the convolutions from AdamW too")
	o.split.DeclareModifiers(h)
}

// owns picks the tensors that have two sides in PyTorch: dense layers' weights, and tables.
func (o *mars) owns(block sdk.Block) bool {
	return !block.Vector && (o.convolutions || !block.IsConvolution())
}

func (o *mars) Setup(s *sdk.Setup) {
	o.split.AdamEps = o.adam.Eps
	o.split.Setup(s, func(m rule.Matrix) {
		W := m.Of(s.Params())
		state := &matrix{adam: o.adam, last: s.StateLike(m.Block.Name+".last", W)}
		state.adam.Setup(s, m.Block.Name+".C", W)
		o.matrices = append(o.matrices, state)
	})
}

// Step gives Adam each matrix's corrected and clipped gradient C:
//
//	C = G + γβ₁ / (1 − β₁)·(G − the last G)
//	C ← C / max(1, ‖C‖)
func (o *mars) Step(s *sdk.Step) {
	k := o.gamma * o.adam.Beta1 / (1 - o.adam.Beta1)
	o.split.Step(s, func(m rule.Matrix, G sdk.Tensor) sdk.Tensor {
		state := o.matrices[m.Index]
		C := G.Times(1 + k).Minus(state.last.Times(k)).Eval()
		state.last.Set(G)
		C.Assign(C.Times(sdk.Norm(C).Max(1).Pow(-1)))
		D := state.adam.Direction(s.T, C)
		return o.split.Cautious.Mask(D, D, G)
	})
}
