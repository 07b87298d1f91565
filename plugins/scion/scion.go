// Package scion has Scion (Pethick and others, 2025): Frank–Wolfe steps in a ball whose norm suits each tensor's role.
package scion

import (
	"math"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves scion.
var Plugin = sdk.Plugin{Name: "scion", Optimizers: []sdk.Definition{{
	Name:    "scion",
	Summary: "the steepest step under a norm for each role: spectral, sign or root mean square",
	Equations: `m ← μm + (1 − μ)g
θ ← (1 − ηλ)θ − ηd,  where λ = 1 keeps θ in the ball, and λ = 0 is unconstrained Scion
d = ρ√(out / in)·orthogonalize(m),  for a hidden layer; the root is at least 1 in a first dense layer
    and is divided by the filter's size in a convolution, whose in is its input channels
d = ρ′·sign(m) / in,  for the output layer, and for a table, whose in is its width
d = ρm / rms(m),  for a bias or a vector`,
	Numerics: 2,
	New: func() sdk.Optimizer {
		return &scion{
			recipe: rule.Recipe{Rate: rule.Rate{LR: 0x1p-12}, Decay: rule.Decay{Lambda: 1}},
			mu:     0.9, radius: 50, signRadius: 3000, ns: rule.NewtonSchulz{Steps: 5},
		}
	},
}}}

type scion struct {
	recipe                 rule.Recipe
	mu, radius, signRadius float64
	ns                     rule.NewtonSchulz

	mean sdk.Tensor
}

func (o *scion) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, 1e-6, 1e-2)
	h.Float(&o.mu, "momentum", "μ, the decay of m").AtLeast(0).Below(1)
	h.Float(&o.radius, "radius", "ρ, the radius of hidden layers, biases and vectors").Above(0)
	h.Float(&o.signRadius, "sign_radius", "ρ′, the radius of the output layer and of tables").Above(0).SearchLog(30, 1e4)
	o.ns.Declare(h)
	o.recipe.DeclareModifiers(h)
}

func (o *scion) Setup(s *sdk.Setup) {
	o.mean = s.StateLike("mean", s.Params())
}

// Step moves toward the point −d of the ball that lies farthest against the momentum:
//
//	m ← μm + (1 − μ)g
//	θ ← (1 − ηλ)θ − ηd
func (o *scion) Step(s *sdk.Step) {
	m, g := o.mean, o.recipe.Gradient(s)
	m.Assign(m.Times(o.mu).Plus(g.Times(1 - o.mu)))
	d := g // each tensor's d takes the place of its g
	for _, block := range s.Blocks() {
		s.Scope(func() {
			if weights := (rule.Matrix{Block: block}); !block.Vector && block.FanIn() > 0 {
				weights.Of(d).Assign(o.matrixDirection(s, weights, weights.Of(m)))
			}
			if block.Vector || block.Bias {
				lastColumn(block, d).Assign(o.vectorDirection(lastColumn(block, m)))
			}
		})
	}
	o.recipe.Descend(s, d)
}

func (o *scion) matrixDirection(s *sdk.Step, weights rule.Matrix, M sdk.Tensor) sdk.Operand {
	if role := weights.Block.Role; role == sdk.RoleOutput || role == sdk.RoleEmbedding {
		return sdk.Sign(M).Times(o.signRadius / float64(M.Cols()))
	}
	return weights.Orthogonalize(s, &o.ns, M, o.radius*spectralScale(weights.Block))
}

// spectralScale is the spectral norm at which a layer keeps the root mean square of its input.
func spectralScale(layer sdk.Block) float64 {
	places := float64(layer.Places())
	scale := math.Sqrt(float64(layer.Rows)/(float64(layer.FanIn())/places)) / places
	if layer.Role == sdk.RoleInput && !layer.IsConvolution() {
		return max(1, scale)
	}
	return scale
}

func (o *scion) vectorDirection(m sdk.Tensor) sdk.Expr {
	rms := sdk.Norm(m).Over(math.Sqrt(float64(m.Size())))
	return m.Times(rms.Plus(1e-8).Pow(-1).Times(o.radius))
}

func lastColumn(block sdk.Block, x sdk.Tensor) sdk.Tensor {
	return block.Of(x).Part(0, block.Cols-1, block.Rows, 1)
}
