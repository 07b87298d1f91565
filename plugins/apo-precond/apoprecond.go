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
		"P(V) = B(S² ⊙ BᵀVA)Aᵀ,  or S² ⊙ V for a vector;  P starts as the identity\n" +
		"Δ = ηP(V),  at the peak η\n" + lookahead.Equations +
		"every interval steps, Adam moves A, B and S to lower Q\n" +
		"V and Δ shrink alike until ⟨V, Δ⟩/2 ≤ step_limit·J̄,  where J̄ ← μJ̄ + (1 − μ)J\n" +
		"θ ← θ − Δ,  scaled by the schedule\n" +
		"For the first warmup steps, θ ← θ − warmup_lr·V instead.\n" +
		"With precondition=gradient, G stands for V in Δ, and momentum and weight decay come after it.",
	Needs:    []sdk.Need{sdk.NeedDiscrepancy},
	Numerics: 3,
	New: func() sdk.Optimizer {
		meta := metaOptimizer{rate: 1e-3, adam: *rule.NewAdam()}
		meta.adam.FullPrecision = true
		return &learnedPreconditioner{
			rate:       rule.Rate{LR: 0.01},
			momentum:   rule.NewMomentum(),
			objective:  lookahead.Objective{FSD: 3, WSD: 1},
			limit:      stepLimit{multiple: 1},
			interval:   10,
			meta:       meta,
			warmupRate: 0.01,
		}
	},
}}}

type learnedPreconditioner struct {
	rate         rule.Rate
	clip         rule.Clip
	roles        rule.Roles
	limit        stepLimit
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
	o.limit.declare(h)
	o.roles.Declare(h)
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
	o.limit.setup(s)
	tiles, ok := cut(s.Blocks(), o.longestSide, &o.roles)
	if !ok {
		s.Refuse(fmt.Sprintf("block=%d cuts this model into more than %d tiles; raise it", o.longestSide, maxTiles))
		return
	}
	for _, t := range tiles {
		t.preconditioner = newPreconditioner(s, t, &o.meta)
		o.tiles = append(o.tiles, t)
	}
}

// Step moves under a preconditioner P that it may first improve. K holds the roles' multipliers.
//
//	v ← μv + g + λθ,    θ ← θ − ηKPv     or, with precondition=gradient,
//	v ← μv + Pg + λθ,   θ ← θ − ηKv
//
// The step limit shortens what P multiplies. During warm-up P and the limit are left out, and η is warmup_lr.
func (o *learnedPreconditioner) Step(s *sdk.Step) {
	eta, theta, warming := o.rate.At(s), s.Params(), s.T < o.warmup
	if warming {
		eta = o.warmupRate
	}
	if o.precondition == "gradient" {
		g := o.gradient(s)
		o.learn(s, o.objective.WithoutDecay(), g)
		if !warming {
			g = o.limitedProduct(s, g)
		}
		o.roles.Descend(s, eta, o.momentum.Direction(s.T, o.objective.Decay.Penalize(g, theta)))
		return
	}

	var v sdk.Tensor
	s.Scope(func() { v = o.momentum.Direction(s.T, o.objective.Decay.Penalize(o.gradient(s), theta)) })
	o.learn(s, &o.objective, v)
	switch {
	case warming:
		o.roles.Descend(s, eta, v)
	case o.limit.on():
		Pv := o.product(s, v)
		factor := o.limitFactor(s, v, Pv)
		v.Assign(v.Times(factor))
		o.roles.Descend(s, factor.Times(eta), Pv)
	default:
		for _, t := range o.tiles {
			s.Scope(func() { t.addTo(t.Read(s.Host, theta), -eta*t.multiplier, t.Read(s.Host, v)) })
		}
	}
}

// gradient returns the clipped gradient on this step's batch, and shows the step limit the loss.
func (o *learnedPreconditioner) gradient(s *sdk.Step) sdk.Tensor {
	loss, g := s.Batch().Gradient(s.Params())
	if o.limit.on() {
		o.limit.observe(o.momentum.Mu, o.objective.Decay.PenalizeLoss(loss, s.Params()))
	}
	return o.clip.Apply(g)
}

// product returns Pv.
func (o *learnedPreconditioner) product(s *sdk.Step, v sdk.Tensor) sdk.Tensor {
	Pv := s.ZerosLike(v)
	for _, t := range o.tiles {
		s.Scope(func() { t.addTo(t.Read(s.Host, Pv), 1, t.Read(s.Host, v)) })
	}
	return Pv
}

// limitedProduct returns Pg, shortened to the step limit.
func (o *learnedPreconditioner) limitedProduct(s *sdk.Step, g sdk.Tensor) sdk.Tensor {
	Pg := o.product(s, g)
	if o.limit.on() {
		Pg.Assign(Pg.Times(o.limitFactor(s, g, Pg)))
	}
	return Pg
}

// limitFactor returns the step limit's factor for the step that the lookahead scores, Δ = ηKPv.
func (o *learnedPreconditioner) limitFactor(s *sdk.Step, v, Pv sdk.Tensor) sdk.Scalar {
	return o.limit.factor(o.roles.Dot(s, v, Pv).Times(o.rate.Adapting(s)))
}

// learn takes a meta-step if one is due.
func (o *learnedPreconditioner) learn(s *sdk.Step, objective *lookahead.Objective, v sdk.Tensor) {
	if s.Every(o.interval) {
		s.Scope(func() { o.metaStep(s, objective, o.rate.Adapting(s), v) })
	}
}

// metaStep takes one step of Adam on P's parameters, by back-propagating through Δ = ηKPv:
//
//	E = ∂Q/∂(Pv) = −ηKR
func (o *learnedPreconditioner) metaStep(s *sdk.Step, objective *lookahead.Objective, eta float64, v sdk.Tensor) {
	delta := s.ZerosLike(v)
	var metaUpdates []metaUpdate
	for _, t := range o.tiles {
		metaUpdates = append(metaUpdates, t.addTo(t.Read(s.Host, delta), eta*t.multiplier, t.Read(s.Host, v)))
	}
	_, r := objective.Around(s).At(delta)
	e := o.roles.Scale(s, r.Assign(r.Times(-eta)))
	for i, t := range o.tiles {
		s.Scope(func() { metaUpdates[i](s.T/o.interval, t.Read(s.Host, e)) })
	}
}
