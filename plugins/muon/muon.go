// Package muon has Muon (Jordan and others, 2024): momentum, made orthogonal by
// Newton–Schulz iterations. It also has NorMuon, which builds on that.
package muon

import (
	"math"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves muon and normuon.
var Plugin = sdk.Plugin{Name: "muon", Optimizers: []sdk.Definition{{
	Name:    "muon",
	Summary: "orthogonalized momentum for weight matrices, and AdamW for the rest",
	Equations: `M ← μM + (1 − μ)G
X = μM + (1 − μ)G, or M without nesterov, over its norm
X ← aX + (bA + cA²)X,  where A = XXᵀ and (a, b, c) = (3.4445, −4.7750, 2.0315),  ns_steps times
W ← (1 − ηλ)W − ηrX,  where r = √max(1, out / in), or √max(1, height / width) of a convolution's filter`,
	Numerics: 4,
	New:      func() sdk.Optimizer { return newMuon() },
}, {
	Name:    "normuon",
	Summary: "Muon with each neuron's step divided by its recent size",
	Equations: `X is Muon's direction
v ← β₂v + (1 − β₂)·the mean of each row of X²
W ← (1 − ηλ)W − ηY·‖X‖ / ‖Y‖,  where Y = X / √v`,
	Numerics: 2,
	New:      func() sdk.Optimizer { return &normuon{muon: newMuon(), beta2: 0.95} },
}}}

func newMuon() *muon {
	return &muon{split: rule.AdamWRest{Rate: rule.Rate{LR: 0.02}}, mu: 0.95, nesterov: true, ns: rule.NewtonSchulz{Steps: 5}}
}

type muon struct {
	split    rule.AdamWRest
	mu       float64
	nesterov bool
	ns       rule.NewtonSchulz

	momenta []sdk.Tensor // one for each matrix
}

func (o *muon) Declare(h *sdk.Hyperparameters) {
	o.split.Declare(h, 1e-4, 0.3)
	h.Float(&o.mu, "momentum", "μ, the decay of M").AtLeast(0).Below(1)
	h.Bool(&o.nesterov, "nesterov", "look ahead along M")
	o.ns.Declare(h)
	o.split.DeclareModifiers(h)
}

func (o *muon) Setup(s *sdk.Setup) {
	o.split.Setup(s, func(m rule.Matrix) { o.addMomentum(s, m) })
}

func (o *muon) addMomentum(s *sdk.Setup, m rule.Matrix) {
	o.momenta = append(o.momenta, s.State(m.Block.Name+".M", m.Block.Rows, m.Block.FanIn()))
}

// Step moves each weight matrix along its orthogonalized momentum. All else takes AdamW's step.
func (o *muon) Step(s *sdk.Step) {
	o.split.Step(s, func(m rule.Matrix, G sdk.Tensor) sdk.Tensor { return o.direction(s, m, G) })
}

// direction returns r·orthogonalize(X). A cautious mask comes before that, so the step stays orthogonal.
//
//	M ← μM + (1 − μ)G
//	X = μM + (1 − μ)G,  or M without nesterov
func (o *muon) direction(s *sdk.Step, m rule.Matrix, G sdk.Tensor) sdk.Tensor {
	M := o.momenta[m.Index]
	X := M.Assign(M.Times(o.mu).Plus(G.Times(1 - o.mu)))
	if o.nesterov {
		X = M.Times(o.mu).Plus(G.Times(1 - o.mu)).Eval()
	}
	return m.Orthogonalize(s, &o.ns, o.split.Cautious.Mask(X, M, G), aspectScale(m.Block))
}

// aspectScale is r. The authors take it from a weight's last two sides, which in a convolution are the kernel's.
func aspectScale(layer sdk.Block) float64 {
	rows, cols := layer.Rows, layer.FanIn()
	if layer.IsConvolution() {
		rows, cols = layer.Kernel[0], layer.Kernel[1]
	}
	return math.Sqrt(max(1, float64(rows)/float64(cols)))
}
