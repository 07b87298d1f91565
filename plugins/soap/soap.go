// Package soap has SOAP (Vyas and others, 2024): Adam, run in the eigenbasis of Shampoo's preconditioner.
package soap

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves soap.
var Plugin = sdk.Plugin{Name: "soap", Optimizers: []sdk.Definition{{
	Name:    "soap",
	Summary: "Adam in the eigenbasis of each layer's Shampoo factors",
	Equations: `M ← β₁M + (1 − β₁)G
V ← β₂V + (1 − β₂)(PᵀGQ)²
W ← (1 − ηλ)W − ηP (PᵀM̂Q / (√V̂ + ε)) Qᵀ
L ← β₂L + (1 − β₂)GGᵀ,  R ← β₂R + (1 − β₂)GᵀG
P ← orthonormalize(LP),  Q ← orthonormalize(RQ),  every basis_every steps
The first step only sets P and Q, to the eigenvectors of L and R.`,
	Numerics: 1,
	New: func() sdk.Optimizer {
		return &soap{
			rate: rule.Rate{LR: 3e-3}, decay: rule.Decay{Lambda: 0.01},
			beta1: 0.95, beta2: 0.95, eps: 1e-8, basisEvery: 10, longestSide: 10_000,
		}
	},
}}}

type soap struct {
	rate                    rule.Rate
	decay                   rule.Decay
	beta1, beta2, eps       float64
	basisEvery, longestSide int

	layers []layer
}

type layer struct {
	sdk.Block
	mean, square sdk.Tensor
	left, right  *basis
}

func (o *soap) Declare(h *sdk.Hyperparameters) {
	o.rate.Declare(h, 1e-5, 1e-1)
	h.Float(&o.beta1, "beta1", "β₁, the decay of M").AtLeast(0).Below(1)
	h.Float(&o.beta2, "beta2", "β₂, the decay of V, L and R").AtLeast(0).Below(1)
	h.Float(&o.eps, "eps", "ε, added to the root mean square").AtLeast(rule.LeastEps)
	h.Int(&o.basisEvery, "basis_every", "steps from one power iteration to the next").AtLeast(1)
	h.Int(&o.longestSide, "max_side", "a layer's side that is longer than this is not rotated").AtLeast(0)
	o.decay.Declare(h)
}

func (o *soap) Setup(s *sdk.Setup) {
	for _, block := range s.Blocks() {
		l := layer{
			Block:  block,
			mean:   s.State(block.Name+".M", block.Rows, block.Cols),
			square: s.Master(block.Name+".V", block.Rows, block.Cols),
		}
		if !block.Vector && block.Rows <= o.longestSide {
			l.left = newBasis(s, block.Name+".L", block.Rows)
		}
		if !block.Vector && block.Cols <= o.longestSide {
			l.right = newBasis(s, block.Name+".R", block.Cols)
		}
		o.layers = append(o.layers, l)
	}
}

// Step moves each layer in bases that have not yet seen this gradient, and then shows it to them.
func (o *soap) Step(s *sdk.Step) {
	g := s.Gradient()
	for _, l := range o.layers {
		s.Scope(func() {
			if s.T > 0 {
				o.decay.Descend(l.Of(s.Params()), o.rate.At(s), o.direction(l, s.T-1, l.Of(g)))
			}
			l.left.learn(s, o.beta2, o.basisEvery, l.Of(g))
			l.right.learn(s, o.beta2, o.basisEvery, l.Of(g).T())
		})
	}
}

// direction is Adam's, for its gradient number t, in the bases P and Q:
//
//	M ← β₁M + (1 − β₁)G
//	V ← β₂V + (1 − β₂)(PᵀGQ)²
//	D = P (PᵀM̂Q / (√V̂ + ε)) Qᵀ
func (o *soap) direction(l layer, t int, g sdk.Tensor) sdk.Tensor {
	l.mean.Blend(o.beta1, 1-o.beta1, g)
	rotated := l.rotate(g)
	l.square.BlendProduct(o.beta2, 1-o.beta2, rotated, rotated)
	d := l.rotate(sdk.Scaled(rule.Debias(o.beta1, t), l.mean))
	return l.rotateBack(d.SetOverRoot(d, rule.Debias(o.beta2, t), l.square, o.eps))
}

// rotate returns PᵀXQ.
func (l layer) rotate(x sdk.Tensor) sdk.Tensor {
	if l.left != nil {
		x = sdk.MatMul(l.left.vectors.T(), x)
	}
	if l.right != nil {
		x = sdk.MatMul(x, l.right.vectors)
	}
	return x
}

// rotateBack returns PXQᵀ.
func (l layer) rotateBack(x sdk.Tensor) sdk.Tensor {
	if l.left != nil {
		x = sdk.MatMul(l.left.vectors, x)
	}
	if l.right != nil {
		x = sdk.MatMul(x, l.right.vectors.T())
	}
	return x
}
