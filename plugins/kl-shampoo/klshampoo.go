// Package klshampoo has KL-Shampoo (Lin and others, 2025): Shampoo whose two factors are fitted together,
// so that their Kronecker product is nearest to the gradient's second moment in KL divergence.
package klshampoo

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves kl-shampoo.
var Plugin = sdk.Plugin{Name: "kl-shampoo", Optimizers: []sdk.Definition{{
	Name:    "kl-shampoo",
	Summary: "Shampoo in which each factor sees the gradient whitened by the other, and AdamW for the rest",
	Equations: `M ← β₁M + (1 − β₁)G
W ← (1 − ηλ)(W − ηP (PᵀMQ / (√(l·rᵀ) + ε)) Qᵀ)
L ← β₂L + (1 − β₂)HHᵀ / in,  where H = GQ·diag(r)^(−1/2);  likewise R
l ← β₂l + (1 − β₂)·diag(PᵀHHᵀP) / in,  and at least 1 / max(10, min(out, 4000))²;  likewise r
every basis_every steps: P ← orthonormalize(LP);  likewise Q
The first step leaves W as it is. It takes G for H in L and R, and sets P and Q to their eigenvectors.`,
	Numerics: 1,
	New: func() sdk.Optimizer {
		return &klShampoo{
			split: rule.AdamWRest{Rate: rule.Rate{LR: 3e-3}, AdamLR: 3e-3, Decay: rule.Decay{Lambda: 0.01}},
			beta1: 0.9, beta2: 0.98, eps: 1e-8, firstValue: 0.1, basisEvery: 10,
		}
	},
}}}

type klShampoo struct {
	split                         rule.AdamWRest
	beta1, beta2, eps, firstValue float64
	basisEvery                    int

	matrices []matrix
}

// matrix keeps M in the bases, as PᵀMQ, which spares a step two products.
type matrix struct {
	mean        sdk.Tensor
	left, right factor
}

func (o *klShampoo) Declare(h *sdk.Hyperparameters) {
	o.split.Declare(h, 1e-5, 1e-1)
	h.Float(&o.beta1, "beta1", "β₁, the decay of M").AtLeast(0).Below(1)
	h.Float(&o.beta2, "beta2", "β₂, the decay of L and R, and of their eigenvalues l and r").AtLeast(0).Below(1)
	h.Float(&o.eps, "eps", "ε, added to the root of the eigenvalues").AtLeast(rule.LeastEps)
	h.Float(&o.firstValue, "first_eigenvalue", "what l and r start at").AtLeast(1e-12)
	h.Int(&o.basisEvery, "basis_every", "steps from one power iteration to the next").AsPeriod().AtLeast(1)
	o.split.DeclareModifiers(h)
}

func (o *klShampoo) Setup(s *sdk.Setup) {
	o.split.Setup(s, func(m rule.Matrix) {
		name, rows, cols := m.Block.Name, m.Block.Rows, m.Block.FanIn()
		o.matrices = append(o.matrices, matrix{
			mean: s.State(name+".M", rows, cols),
			left: newFactor(s, name+".L", rows, o.firstValue), right: newFactor(s, name+".R", cols, o.firstValue),
		})
	})
}

// Step moves each matrix under factors that have not yet seen this gradient. All else takes AdamW's step.
func (o *klShampoo) Step(s *sdk.Step) {
	kept := 1 - o.split.Rate.At(s)*o.split.Decay.Lambda // the decay comes after the step, and so shortens it
	o.split.Step(s, func(m rule.Matrix, G sdk.Tensor) sdk.Tensor {
		w := o.matrices[m.Index]
		if s.T == 0 {
			w.left.start(s, o.beta2, G)
			w.right.start(s, o.beta2, G.T())
			return sdk.Tensor{}
		}
		D := s.ScopeTensor(func() sdk.Operand {
			P, Q := w.left.basis, w.right.basis
			GQ, PG := sdk.MatMul(G, Q), sdk.MatMul(P.T(), G)
			rotated := sdk.MatMul(P.T(), GQ)
			whitened := o.whitenedMean(w, rotated)
			w.learn(o.beta2, GQ, PG, rotated)
			return P.MatMul(whitened).MatMul(Q.T()).Times(kept)
		})
		if s.Every(o.basisEvery) {
			w.refreshBases(s)
		}
		return o.split.Cautious.Mask(D, D, G)
	})
}

// whitenedMean takes in PᵀGQ, and returns the direction in the bases:
//
//	M ← β₁M + (1 − β₁)G
//	PᵀMQ / (√(lrᵀ) + ε)
func (o *klShampoo) whitenedMean(w matrix, rotated sdk.Tensor) sdk.Tensor {
	M := w.mean.Assign(w.mean.Times(o.beta1).Plus(rotated.Times(1 - o.beta1)))
	return M.Over(sdk.Sqrt(w.left.values.Times(w.right.values.T())).Plus(o.eps)).Eval()
}

// learn gives each factor the gradient as the other one whitens it. It overwrites GQ, PᵀG and PᵀGQ.
func (w matrix) learn(beta float64, GQ, PG, rotated sdk.Tensor) {
	l, r := w.left.values, w.right.values
	squares := rotated.Assign(sdk.Square(rotated))
	leftDiagonal, rightDiagonal := squares.MatMul(sdk.Pow(r, -1)).Eval(), squares.T().MatMul(sdk.Pow(l, -1)).Eval()
	GQ.Assign(GQ.Times(sdk.Pow(r.T(), -0.5)))
	PG.Assign(PG.Times(sdk.Pow(l, -0.5)))
	w.left.learn(beta, GQ, leftDiagonal)
	w.right.learn(beta, PG.T(), rightDiagonal)
}

// refreshBases takes M out of the old bases, and into the new ones.
func (w matrix) refreshBases(s *sdk.Step) {
	P, Q := w.left.basis, w.right.basis
	M := sdk.MatMul(P, w.mean, Q.T())
	w.left.refreshBasis(s)
	w.right.refreshBasis(s)
	w.mean.Assign(P.T().MatMul(M).MatMul(Q))
}
