// Package apoprecond has apo-precond, which learns a structured preconditioner by
// Amortized Proximal Optimization (Bae, Vicol, HaoChen and Grosse, 2022).
package apoprecond

import (
	"fmt"

	"github.com/optzoo/optzoo/plugins/internal/lookahead"
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// Plugin serves apo-precond.
var Plugin = sdk.Plugin{Name: "apo-precond", Optimizers: []sdk.Definition{{
	Name:    "apo-precond",
	Summary: "momentum under a structured preconditioner learned by amortized proximal optimization",
	Equations: "V ← μV + G,  for each layer, or each tile of one that block splits\n" +
		"Δ = η B(S² ⊙ BᵀVA)Aᵀ,  at the peak η\n" + lookahead.Equations +
		"every interval steps, Adam moves A, B and S to lower Q\n" +
		"θ ← θ − Δ,  scaled by the schedule\n" +
		"For the first warmup steps, θ ← θ − warmup_lr·V instead.\n" +
		"With precondition=gradient, G stands for V in Δ, and momentum and weight decay come after it.",
	Needs:    []sdk.Need{sdk.NeedDiscrepancy},
	Numerics: 2,
	New: func() sdk.Optimizer {
		meta := metaOptimizer{rate: 1e-3, adam: *rule.NewAdam()}
		meta.adam.FullPrecision = true
		return &learnedPreconditioner{
			rate:       rule.Rate{LR: 0.01},
			momentum:   rule.NewMomentum(),
			objective:  lookahead.Objective{FSD: 3, WSD: 1},
			interval:   10,
			meta:       meta,
			warmupRate: 0.01,
		}
	},
}}}

type learnedPreconditioner struct {
	rate         rule.Rate
	clip         rule.Clip
	precondition string
	momentum     *rule.Momentum
	objective    lookahead.Objective
	interval     int
	meta         metaOptimizer
	warmup       int
	warmupRate   float64
	longestSide  int

	tiles []tile
}

func (o *learnedPreconditioner) Declare(h *sdk.Hyperparameters) {
	h.Float(&o.rate.LR, "lr", "η, the scale of the preconditioner").AsRate().Above(0).SearchLog(1e-2, 0.3)
	o.rate.DeclareSchedule(h)
	o.rate.DeclareAdaptAt(h, "the lookahead")
	h.Choice(&o.precondition, "precondition", "what P multiplies; with gradient, momentum and weight decay come after it", "velocity", "gradient")
	o.momentum.DeclareMu(h)
	o.clip.Declare(h)
	o.objective.Declare(h)
	o.objective.DeclareLossBatch(h)
	h.Int(&o.interval, "interval", "steps from one meta-step to the next").AsPeriod().AtLeast(1)
	o.meta.declare(h)
	h.Int(&o.warmup, "warmup", "first steps, in which the preconditioner learns but is not used").AtLeast(0)
	h.Float(&o.warmupRate, "warmup_lr", "the step size along V during warm-up").AtLeast(0)
	h.Int(&o.longestSide, "block", "a side that is longer than this is split, and each tile has its own A, B and S; 0 splits none").AtLeast(0)
}

func (o *learnedPreconditioner) Setup(s *sdk.Setup) {
	o.momentum.Setup(s, "momentum", s.Params())
	tiles, ok := cut(s.Blocks(), o.longestSide)
	if !ok {
		s.Refuse(fmt.Sprintf("block=%d cuts this model into more than %d tiles; raise it", o.longestSide, maxTiles))
		return
	}
	for _, t := range tiles {
		t.preconditioner = newPreconditioner(s, t, &o.meta)
		o.tiles = append(o.tiles, t)
	}
}

// Step moves under a preconditioner P that it may first improve:
//
//	v ← μv + g + λθ,    θ ← θ − ηPv     or, with precondition=gradient,
//	v ← μv + Pg + λθ,   θ ← θ − ηv
//
// During warm-up P is left out, and η is warmup_lr.
func (o *learnedPreconditioner) Step(s *sdk.Step) {
	eta, theta, warming := o.rate.At(s), s.Params(), s.T < o.warmup
	if warming {
		eta = o.warmupRate
	}
	if o.precondition == "gradient" {
		g := o.clip.Gradient(s)
		o.learn(s, o.objective.WithoutDecay(), g)
		if !warming {
			g = o.addTo(s, s.ZerosLike(g), 1, g)
		}
		v := o.momentum.Direction(s.T, o.objective.Decay.Penalize(g, theta))
		theta.Assign(theta.Minus(v.Times(eta)))
		return
	}

	var v sdk.Tensor
	s.Scope(func() { v = o.momentum.Direction(s.T, o.objective.Decay.Penalize(o.clip.Gradient(s), theta)) })
	o.learn(s, &o.objective, v)
	if warming {
		theta.Assign(theta.Minus(v.Times(eta)))
	} else {
		o.addTo(s, theta, -eta, v) // θ − ηPv, tile by tile
	}
}

// addTo does x ← x + a·Pv.
func (o *learnedPreconditioner) addTo(s *sdk.Step, x sdk.Tensor, a float64, v sdk.Tensor) sdk.Tensor {
	for _, t := range o.tiles {
		s.Scope(func() { t.addTo(t.Read(s.Host, x), a, t.Read(s.Host, v)) })
	}
	return x
}

// learn takes a meta-step if one is due.
func (o *learnedPreconditioner) learn(s *sdk.Step, objective *lookahead.Objective, v sdk.Tensor) {
	if s.Every(o.interval) {
		s.Scope(func() { o.metaStep(s, objective, o.rate.Adapting(s), v) })
	}
}

// metaStep takes one step of Adam on P's parameters, by back-propagating through Δ = ηPv:
//
//	E = ∂Q/∂(Pv) = −ηR
func (o *learnedPreconditioner) metaStep(s *sdk.Step, objective *lookahead.Objective, eta float64, v sdk.Tensor) {
	delta := s.ZerosLike(v)
	var lessons []lesson
	for _, t := range o.tiles {
		lessons = append(lessons, t.addTo(t.Read(s.Host, delta), eta, t.Read(s.Host, v)))
	}
	_, r := objective.Around(s).At(delta)
	e := r.Assign(r.Times(-eta))
	for i, t := range o.tiles {
		s.Scope(func() { lessons[i](s.T/o.interval, t.Read(s.Host, e)) })
	}
}
