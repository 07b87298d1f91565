// Package muon has Muon (Jordan and others, 2024): momentum, made orthogonal by
// Newton–Schulz iterations.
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
W ← (1 − ηλ)W − ηrX,  where r = √max(1, out / in), or 1 for a convolution`,
	Numerics: 3,
	New: func() sdk.Optimizer {
		return &muon{rate: rule.Rate{LR: 0.02}, adamRate: 3e-4, mu: 0.95, nesterov: true, rounds: 5}
	},
}}}

type muon struct {
	rate              rule.Rate
	clip              rule.Clip
	decay, adamDecay  rule.Decay
	adamRate, mu      float64
	nesterov          bool
	rounds            int
	layers, precision string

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

// scale is r. The authors take it from a weight's last two sides, which in a convolution are the kernel's.
func (m matrix) scale() float64 {
	rows, cols := m.block.Rows, m.cols
	if m.block.IsConvolution() {
		rows, cols = m.block.Kernel[0], m.block.Kernel[1]
	}
	return math.Sqrt(max(1, float64(rows)/float64(cols)))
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
	h.Choice(&o.precision, "ns_precision", "the arithmetic of those; bfloat16 is simulated, and slower", "float32", "bfloat16")
	h.Choice(&o.layers, "layers", "whose weights are orthogonalized; hidden leaves the output layer and a first convolution to AdamW",
		"hidden", "all-but-output", "all")
	o.clip.Declare(h)
	h.Float(&o.decay.Lambda, "weight_decay", "λ, the decay of the orthogonalized weights").AtLeast(0)
	h.Float(&o.adamDecay.Lambda, "adam_weight_decay", "AdamW's λ, for all others").AtLeast(0)
}

// orthogonalizes reports whether a block's weights are Muon's. A table's never are.
func (o *muon) orthogonalizes(block sdk.Block) bool {
	switch block.Role {
	case sdk.RoleInput:
		return o.layers != "hidden" || !block.IsConvolution()
	case sdk.RoleOutput:
		return o.layers == "all"
	}
	return block.IsLayer()
}

func (o *muon) Setup(s *sdk.Setup) {
	for _, block := range s.Blocks() {
		fanIn := 0
		if o.orthogonalizes(block) {
			fanIn = block.FanIn()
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
//	X = μM + (1 − μ)G,  or M without nesterov
//	W ← (1 − ηλ)W − ηr·orthogonalize(X)
//
// All else takes AdamW's step.
func (o *muon) Step(s *sdk.Step) {
	eta, g := o.rate.At(s), o.clip.Gradient(s)
	for _, m := range o.matrices {
		s.Scope(func() {
			W, M, G := m.of(s.Params()), m.momentum, m.of(g)
			X := M.Assign(M.Times(o.mu).Plus(G.Times(1 - o.mu)))
			if o.nesterov {
				X = M.Times(o.mu).Plus(G.Times(1 - o.mu)).Eval()
			}
			o.decay.Descend(W, eta, o.orthogonalize(s, X, m.scale()))
		})
	}
	for _, rest := range o.others {
		o.adamDecay.Descend(rest.of(s.Params()), o.adamRate*o.rate.Share(s), rest.adam.Direction(s.T, rest.of(g)))
	}
}
