// Package psgd has PSGD with Kronecker factors (Li, 2018 and 2024). It learns a preconditioner P that
// whitens the gradient, E[(Pg)(Pg)ᵀ] = I, by matrix products alone: with no inverse and no factorization.
package psgd

import (
	"fmt"
	"math"

	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves psgd-kron.
var Plugin = sdk.Plugin{Name: "psgd", Optimizers: []sdk.Definition{{
	Name:    "psgd-kron",
	Summary: "momentum under a Kronecker preconditioner that learns to whiten the gradient, with no inverses",
	Equations: `m ← βm + (1 − β)g,  where β = min(μ, t / (t + 1))
P multiplies each side of a tensor by that side's QᵀQ.  For each side, every fit_every steps:
  A = HHᵀ,  where H is P(g + noise) with that side as its rows, and has n columns
  L ← max(ℓ, β_L·L + (1 − β_L)ℓ),  where ℓ = ‖A‖₂ + n
  Q ← Q − (α / L)(A − nI)Q,  and is then rotated toward a symmetric matrix
θ ← (1 − ηλ)θ − ηPm,  with each tensor's Pm held to a root mean square of 2, and each element to 10`,
	Numerics: 1,
	New: func() sdk.Optimizer {
		return &kron{
			recipe: rule.Recipe{Rate: rule.Rate{LR: 1e-3}}, mu: 0.9, damping: 1e-9, fitEvery: 1, maxSkew: 1, longestSide: 10_000,
			fit: fitting{rate: 0.1, beta: 0.9},
		}
	},
}}}

const (
	mostRMS, mostElement = 2, 10
	balanceEvery         = 100 // fits
	float32Eps           = 0x1p-23
)

type kron struct {
	recipe                rule.Recipe
	mu, damping, maxSkew  float64
	whiten                string
	fit                   fitting
	fitEvery, longestSide int

	mean    sdk.Tensor
	tensors []tensor
}

func (o *kron) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, 1e-5, 1e-1)
	h.Float(&o.mu, "momentum", "μ, the decay of m").AtLeast(0).Below(1)
	h.Choice(&o.whiten, "whiten", "what P is fitted to; momentum needs an lr that is lower by √((1 + μ) / (1 − μ))", "gradient", "momentum")
	o.fit.declare(h)
	h.Int(&o.fitEvery, "fit_every", "steps from one update of P to the next").AsPeriod().AtLeast(1)
	h.Float(&o.damping, "damping", "the least size of the noise, which keeps P below 1 / damping").AtLeast(1e-18)
	h.Float(&o.maxSkew, "max_skew", "a side that is longer than this many times the product of the others has a diagonal Q").AtLeast(0)
	h.Int(&o.longestSide, "max_side", "a side that is longer than this has a diagonal Q").AtLeast(0)
	o.recipe.DeclareModifiers(h)
}

func (o *kron) Setup(s *sdk.Setup) {
	o.mean = s.StateLike("mean", s.Params())
	for block := range modes.Tensors(s.Blocks()) {
		for i, tile := range modes.Parameters(block) {
			size := float64(tile.Shape.Rows() * tile.Shape.Cols())
			longestDense := int(min(math.Sqrt(o.maxSkew*size), float64(o.longestSide)))
			o.tensors = append(o.tensors, newTensor(s, fmt.Sprintf("%s.%d", block.Name, i), tile, longestDense))
		}
	}
}

// Step first fits P to this gradient, and then uses it:
//
//	m ← βm + (1 − β)g,  where β = min(μ, t / (t + 1))
//	θ ← (1 − ηλ)θ − η·limit(Pm)
func (o *kron) Step(s *sdk.Step) {
	m, g := o.mean, o.recipe.Gradient(s)
	if s.T == 0 {
		o.start(s, g)
	}
	beta := min(o.mu, float64(s.T)/float64(s.T+1))
	m.Assign(m.Times(beta).Plus(g.Times(1 - beta)))
	toWhiten := g
	if o.whiten == "momentum" {
		toWhiten = m
	}
	d := g // each tensor's d takes the place of its g
	for _, t := range o.tensors {
		if s.Every(o.fitEvery * balanceEvery) {
			s.Scope(func() { t.balance(s) })
		}
		if s.Every(o.fitEvery) {
			s.Scope(func() { t.learn(s, o.fit, o.withNoise(s, t.Read(s.Host, toWhiten))) })
		}
		s.Scope(func() { t.Write(d, limit(t.precondition(t.Read(s.Host, m)))) })
	}
	o.recipe.Descend(s, d)
}

// start sets every P to the multiple of I that brings the tensor with the largest gradient to unit size:
//
//	P = (max mean g⁴ + damping⁴)^(−1/4)·I
func (o *kron) start(s *sdk.Step, g sdk.Tensor) {
	largest := s.Scalar(0)
	for _, t := range o.tensors {
		s.Scope(func() {
			squares := sdk.Square(t.Read(s.Host, g)).Eval()
			largest.Set(largest.Max(sdk.Dot(squares, squares).Over(squares.Size())))
		})
	}
	scale := largest.Plus(math.Pow(o.damping, 4)).Pow(-1.0 / 8)
	for _, t := range o.tensors {
		s.Scope(func() { t.scale(scale) })
	}
}

// withNoise returns G + (damping + ε|G|)⊙Z, for standard normal Z and float32's ε. It bounds P where G is zero or of low rank.
func (o *kron) withNoise(s *sdk.Step, G sdk.Tensor) sdk.Tensor {
	Z := s.Normal(G.Rows(), G.Cols())
	return Z.Assign(G.Plus(sdk.Abs(G).Times(float32Eps).Plus(o.damping).Times(Z)))
}

// limit guards against a P that has fallen behind a growing gradient.
func limit(D sdk.Tensor) sdk.Expr {
	rms := sdk.Norm(D).Over(math.Sqrt(float64(D.Size())))
	return sdk.Max(sdk.Min(D.Times(rms.Over(mostRMS).Max(1).Pow(-1)), mostElement), -mostElement)
}
