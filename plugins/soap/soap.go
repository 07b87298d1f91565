// Package soap has SOAP (Vyas and others, 2024): Adam, run in the eigenbasis of Shampoo's preconditioner.
package soap

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves soap.
var Plugin = sdk.Plugin{Name: "soap", Optimizers: []sdk.Definition{{
	Name:    "soap",
	Summary: "Adam in the eigenbasis of each weight's Shampoo factors",
	Equations: `M ← β₁M + (1 − β₁)PᵀGQ
V ← β₂V + (1 − β₂)(PᵀGQ)²
W ← (1 − ηλ)(W − ηc·P (M / (√V + ε)) Qᵀ),  where c = √(1 − β₂ᵗ) / (1 − β₁ᵗ)
L ← β₂L + (1 − β₂)GGᵀ,  R ← β₂R + (1 − β₂)GᵀG
every basis_every steps: sort P, and V with it, by diag PᵀLP;  P ← orthonormalize(LP);  likewise Q;  M turns with them
The first step only sets P and Q, to the eigenvectors of L and R.
A convolution has a basis for each side of its weight, and a vector has none.`,
	Numerics: 3,
	New: func() sdk.Optimizer {
		return &soap{
			recipe: rule.Recipe{Rate: rule.Rate{LR: 3e-3}, Decay: rule.Decay{Lambda: 0.01}},
			beta1:  0.95, beta2: 0.95, eps: 1e-8, basisEvery: 10, longestSide: 10_000,
		}
	},
}}}

type soap struct {
	recipe                  rule.Recipe
	beta1, beta2, eps       float64
	basisEvery, longestSide int
	shapes                  string

	weights []weight
}

func (o *soap) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, 1e-5, 1e-1)
	h.Float(&o.beta1, "beta1", "β₁, the decay of M").AtLeast(0).Below(1)
	h.Float(&o.beta2, "beta2", "β₂, the decay of V, L and R").AtLeast(0).Below(1)
	h.Float(&o.eps, "eps", "ε, added to the root mean square").AtLeast(rule.LeastEps)
	h.Int(&o.basisEvery, "basis_every", "steps from one power iteration to the next").AsPeriod().AtLeast(1)
	h.Int(&o.longestSide, "max_side", "a side that is longer than this is not rotated").AtLeast(0)
	h.Choice(&o.shapes, "shapes", "what is rotated: each of PyTorch's tensors, or each layer as one matrix with its bias", "tensor", "layer")
	o.recipe.DeclareModifiers(h)
}

func (o *soap) Setup(s *sdk.Setup) {
	blocks := modes.Tensors(s.Blocks())
	if o.shapes == "layer" {
		blocks = slices.Values(s.Blocks())
	}
	for block := range blocks {
		o.weights = append(o.weights, newWeights(s, block, o.shapes == "layer", o.longestSide)...)
	}
}

// Step moves each weight in bases that have not yet seen this gradient:
//
//	L and R take in G,  for each weight
//	D = Adam's direction in the bases
//	the bases follow L and R, when that is due
//	θ ← (1 − ηλ)(θ − ηc·D),  where c = √(1 − β₂ᵗ) / (1 − β₁ᵗ)
func (o *soap) Step(s *sdk.Step) {
	eta, g := o.recipe.Rate.At(s), o.recipe.Gradient(s)
	d := g // each weight's D takes the place of its G
	for _, w := range o.weights {
		s.Scope(func() {
			G := w.Read(s.Host, g)
			w.learn(s, o.beta2, G)
			if s.T > 0 {
				w.Write(d, o.direction(w, G))
			}
		})
		switch {
		case s.T == 0:
			w.startBases(s)
		case s.Every(o.basisEvery):
			w.refreshBases(s)
		}
	}
	if s.T > 0 {
		o.recipe.DescendBy(s, d, func(D sdk.Tensor) { o.descend(s, eta, D) })
	}
}

// descend does θ ← (1 − ηλ)θ − (1 − ηλ)ηc·D. Where only some of θ decays, the factor 1 − ηλ comes afterwards.
func (o *soap) descend(s *sdk.Step, eta float64, D sdk.Tensor) {
	c := rule.Debias(o.beta1, s.T-1) / math.Sqrt(rule.Debias(o.beta2, s.T-1)) // Debias(β, t − 1) = 1 / (1 − βᵗ)
	lambda, rest := o.recipe.Decay.Split()
	kept := 1 - eta*lambda
	o.recipe.Roles.ShrinkAndDescend(s, kept, kept*eta*c, D)
	rest.Shrink(s.Params(), eta)
}

// direction is Adam's, in the bases P and Q. M is kept in them too, which spares a step two products.
//
//	M ← β₁M + (1 − β₁)PᵀGQ
//	V ← β₂V + (1 − β₂)(PᵀGQ)²
//	D = P (M / (√V + ε)) Qᵀ
func (o *soap) direction(w weight, G sdk.Tensor) sdk.Operand {
	M, V, rotated := w.mean, w.square, w.Shape.Multiply(G, w.intoBases)
	M.Assign(M.Times(o.beta1).Plus(rotated.Times(1 - o.beta1)))
	V.Assign(V.Times(o.beta2).Plus(sdk.Square(rotated).Times(1 - o.beta2)))
	return w.Shape.Product(rotated.Assign(M.Over(sdk.Sqrt(V).Plus(o.eps))), w.outOfBases)
}
