// Package kfac has two approximations of the natural gradient, layer by layer:
// kfac (Martens and Grosse, 2015; Grosse and Martens, 2016, for convolutions) and
// ekfac (George, Laurent, Bouthillier, Ballas and Vincent, 2018).
package kfac

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// fisher approximates one layer's block F of the Fisher matrix.
type fisher interface {
	// learn does what is due at this step. At a step with statistics, the pass holds their signals.
	learn(s *sdk.Step, pass sdk.Pass)
	// solve returns V = (F + damping·I)⁻¹G.
	solve(s *sdk.Step, G gradient) sdk.Tensor
}

type natural struct {
	newFisher func(*sdk.Setup, factors) fisher
	recipe    rule.Recipe
	momentum  *rule.Momentum
	decoupled bool
	clip      float64
	labels    string
	estimate  estimate
	coverage  coverage

	fishers []fisher // one for each block of θ; nil for one without signals
}

func (o *natural) Declare(h *sdk.Hyperparameters) {
	o.recipe.Rate.Declare(h, 1e-3, 1)
	o.estimate.declare(h)
	h.Choice(&o.labels, "fisher", "the labels behind s: drawn from the model, or the true ones", "sampled", "empirical")
	h.Float(&o.clip, "clip", "the most that η²Σ⟨V, G⟩, a step's squared length under the Fisher matrix, may be; 0 for no limit").
		AtLeast(0)
	o.recipe.Rate.DeclareAdaptAt(h, "clip")
	o.momentum.Declare(h)
	o.recipe.Clip.Declare(h)
	o.recipe.Decay.Declare(h)
	h.Bool(&o.decoupled, "decoupled", "shrink θ by ηλ at each step, in place of adding λθ to G")
	o.recipe.Roles.Declare(h)
	o.coverage.declare(h)
	o.recipe.DeclareModifiers(h)
}

func (o *natural) Setup(s *sdk.Setup) {
	if !o.coverage.check(s) {
		return
	}
	o.recipe.Penalty = !o.decoupled
	o.momentum.Setup(s, "momentum", s.Params())
	o.fishers = make([]fisher, len(s.Blocks()))
	for i, block := range s.Blocks() {
		if block.HasSignals() {
			o.fishers[i] = o.newFisher(s, newFactors(s, block, &o.estimate))
		}
	}
}

// Step moves along the natural gradient, clipped and with momentum:
//
//	F learns from this batch, as is due
//	G = ∇J,  with λθ unless the decay is decoupled
//	V = (F + damping·I)⁻¹G for each layer, and V = G for a block without signals
//	V ← min(1, √(clip / η²Σk²⟨V, G⟩))·V,  at the peak η, with the k of each block's role
//	v ← μv + V
//	θ ← θ − ηkv,  or (1 − ηλ)θ − ηkv if the decay is decoupled
func (o *natural) Step(s *sdk.Step) {
	pass := s.Batch().Forward(s.Params())
	_, dOutput := s.Batch().LossAt(pass.Output)

	o.learn(s, pass, dOutput)
	G := newGradients(s, pass, dOutput, &o.recipe)
	V, vg := o.precondition(s, G)
	o.limit(s, V, vg)
	o.recipe.Descend(s, o.momentum.Direction(s.T, V))
}

// learn updates the Fisher matrix from the forward pass that also gives the gradient.
func (o *natural) learn(s *sdk.Step, pass sdk.Pass, dOutput sdk.Tensor) {
	if s.Every(o.estimate.statsEvery) {
		if o.labels == "sampled" {
			_, dOutput = s.Batch().SampledLossAt(pass.Output)
		}
		pass.Observe(dOutput)
	}
	for _, f := range o.fishers {
		if f != nil {
			s.Scope(func() { f.learn(s, pass) })
		}
	}
}

// precondition returns V, which takes the gradient's place, and Σk²⟨V, G⟩.
func (o *natural) precondition(s *sdk.Step, g gradients) (v sdk.Tensor, vg sdk.Scalar) {
	vg = s.Scalar(0)
	for i, block := range s.Blocks() {
		s.Scope(func() {
			G := block.Of(g.all)
			if !block.HasSignals() {
				vg.Set(vg.Plus(o.squaredLength(block, G, G))) // V = G
				return
			}
			V := o.fishers[i].solve(s, g.of(block))
			vg.Set(vg.Plus(o.squaredLength(block, V, G)))
			G.Set(V)
		})
	}
	return g.all, vg
}

// squaredLength returns k²⟨V, G⟩, the squared length of kV under the block's Fisher matrix.
func (o *natural) squaredLength(block sdk.Block, V, G sdk.Tensor) sdk.Scalar {
	if k := o.recipe.Roles.Of(block); k != 1 {
		return sdk.Dot(V, G).Times(k * k)
	}
	return sdk.Dot(V, G)
}

// limit does V ← min(1, √(clip / η²Σk²⟨V, G⟩))·V.
func (o *natural) limit(s *sdk.Step, V sdk.Tensor, vg sdk.Scalar) {
	if o.clip == 0 {
		return
	}
	eta := o.recipe.Rate.Adapting(s)
	s.IfElse(vg.Finite(), func() {
		V.Assign(V.Times(s.Scalar(o.clip / (eta * eta)).Over(vg.Abs()).Sqrt().Min(1)))
	}, func() {
		s.Warn("a natural gradient overflowed and was left out; raise damping")
		V.Fill(0)
	})
}
