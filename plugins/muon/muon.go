// Package muon has Muon (Jordan and others, 2024): momentum, made orthogonal by
// Newton–Schulz iterations. They run in float32, where the authors use bfloat16.
package muon

import (
	"math"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves muon.
var Plugin = sdk.Plugin{Name: "muon", Optimizers: []sdk.Definition{{
	Name:    "muon",
	Summary: "orthogonalized momentum for weight matrices, and AdamW for the rest",
	Equations: `M ← μM + (1 − μ)G
X = μM + (1 − μ)G, or M without nesterov, over its norm
X ← aX + (bA + cA²)X,  where A = XXᵀ,  ns_steps times
W ← (1 − ηλ)W − η √max(1, out / fan-in) X`,
	Numerics: 1,
	New: func() sdk.Optimizer {
		return &muon{rate: rule.Rate{LR: 0.02}, adamRate: 3e-4, mu: 0.95, nesterov: true, rounds: 5}
	},
}}}

type muon struct {
	rate         rule.Rate
	decay        rule.Decay
	adamRate, mu float64
	nesterov     bool
	rounds       int
	layers       string

	matrices []matrix
	others   []other
}

// part is some columns of a block of θ.
type part struct {
	block       sdk.Block
	first, cols int
}

func (p part) of(x sdk.Tensor) sdk.Tensor {
	return p.block.Of(x).Part(0, p.first, p.block.Rows, p.cols)
}

type matrix struct {
	part
	momentum sdk.Tensor
}

type other struct {
	part
	adam *rule.Adam
}

func (o *muon) Declare(h *sdk.Hyperparameters) {
	o.rate.Declare(h, 1e-4, 0.3)
	h.Float(&o.adamRate, "adam_lr", "AdamW's step size, which follows the same schedule").Above(0).SearchLog(1e-5, 3e-2)
	h.Float(&o.mu, "momentum", "μ, the decay of M").AtLeast(0).Below(1)
	h.Bool(&o.nesterov, "nesterov", "look ahead along M")
	h.Int(&o.rounds, "ns_steps", "Newton–Schulz iterations").AtLeast(1).AtMost(100)
	h.Choice(&o.layers, "layers", "whose weights are orthogonalized; hidden leaves the output layer to AdamW", "hidden", "all")
	o.decay.Declare(h)
}

func (o *muon) Setup(s *sdk.Setup) {
	output := ""
	for _, block := range s.Blocks() {
		if !block.Vector && o.layers == "hidden" {
			output = block.Name
		}
	}
	for _, block := range s.Blocks() {
		fanIn := block.Cols
		if block.Vector || block.Name == output {
			fanIn = 0
		} else if block.Bias {
			fanIn--
		}
		if fanIn > 0 {
			o.matrices = append(o.matrices, matrix{part{block, 0, fanIn}, s.State(block.Name+".M", block.Rows, fanIn)})
		}
		if fanIn < block.Cols {
			rest := other{part{block, fanIn, block.Cols - fanIn}, &rule.Adam{Beta1: 0.9, Beta2: 0.95, Eps: 1e-10}}
			rest.adam.Setup(s, block.Name, rest.of(s.Params()))
			o.others = append(o.others, rest)
		}
	}
}

// Step moves each weight matrix along its orthogonalized momentum:
//
//	M ← μM + (1 − μ)G
//	W ← (1 − ηλ)W − η √max(1, out / fan-in) orthogonalize(μM + (1 − μ)G)
func (o *muon) Step(s *sdk.Step) {
	eta, g := o.rate.At(s), s.Gradient()
	for _, m := range o.matrices {
		s.Scope(func() {
			update := m.momentum.Blend(o.mu, 1-o.mu, m.of(g))
			if o.nesterov {
				update = sdk.Combined(o.mu, m.momentum, 1-o.mu, m.of(g))
			}
			scale := math.Sqrt(max(1, float64(update.Rows())/float64(update.Cols())))
			o.decay.Descend(m.of(s.Params()), eta, o.orthogonalize(s, update).Scale(scale))
		})
	}
	for _, rest := range o.others {
		o.decay.Descend(rest.of(s.Params()), o.adamRate*eta/o.rate.LR, rest.adam.Direction(s.T, rest.of(g)))
	}
}

// orthogonalize returns m with its singular values brought near 1:
//
//	X ← aX + (bA + cA²)X,  where A = XXᵀ
func (o *muon) orthogonalize(s *sdk.Step, m sdk.Tensor) sdk.Tensor {
	if m.Rows() > m.Cols() {
		return o.orthogonalize(s, m.T()).T() // the same result, from the smaller A
	}
	const a, b, c = 3.4445, -4.7750, 2.0315
	x := sdk.Scaled(sdk.Norm(m).Plus(1e-7).Pow(-1), m)
	s.Repeat(o.rounds, func() {
		gram := sdk.Gram(x)
		x.BlendMatMul(a, 1, gram.BlendGram(b, c, gram), x)
	})
	return x
}
