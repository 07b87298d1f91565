package moreau

import (
	"cmp"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// stagewise gives a base rule the result of the Moreau backward pass, in place of the gradient.
type stagewise struct {
	recipe   rule.Recipe
	baseName string
	sigma    float64
	seed     string
	options  Options
	// What is tuned: lr over this range, and sigma or gamma.
	lowestRate, highestRate float64
	tuned                   string

	base rule.Rule
}

func (o *stagewise) Declare(h *sdk.Hyperparameters) {
	o.recipe.Rate.Declare(h, o.lowestRate, o.highestRate)
	sigma := h.Float(&o.sigma, "sigma", "σ, the envelope's step size; a tiny one nears the gradient, and 0 stands for σ = η").AtLeast(0)
	o.recipe.Rate.DeclareAdaptAt(h, "σ = η")
	h.Choice(&o.baseName, "base", "the rule that takes v / σ as its gradient, at its default settings", rule.Names()...)
	h.Choice(&o.seed, "seed", "the first λ: the Moreau gradient of σh, or σ∇h", "envelope", "gradient")
	h.Choice(&o.options.State, "state", "the rule that gives the next λ; ibp can point uphill", GBP, MBP, IBP)
	h.Choice(&o.options.Weight, "weight", "the rule that gives a stage's direction", GBP, MBP, IBP)
	o.options.declareSolver(h, "the inner solver: fixed steps, a line search and Barzilai–Borwein steps, "+
		"or conjugate gradients for weight=ibp with bb for the rest", GD, BB, conjugate)
	gamma := h.Float(&o.options.Gamma, "gamma", "γ, the regularization of ibp").AtLeast(0)
	o.recipe.Clip.Declare(h)
	o.recipe.Decay.Declare(h)
	o.recipe.Roles.Declare(h)

	switch o.tuned {
	case "sigma":
		sigma.SearchLog(1e-3, 3)
	case "gamma":
		gamma.SearchLog(1e-1, 1e4)
	}
}

func (o *stagewise) Setup(s *sdk.Setup) {
	if o.options.Inner == conjugate {
		s.Require(sdk.NeedLayerStatistics)
		if o.options.Weight != IBP {
			s.Refuse("inner=cg solves only weight=ibp; use inner=gd or inner=bb with weight=" + o.options.Weight)
		}
	}
	o.base = rule.Named(o.baseName)
	o.base.Setup(s, "base", s.Params())
}

// Step moves against the base rule's direction d for the result of the backward pass:
//
//	g = v/σ,  for each stage's v
//	θ ← θ − η d(g + weight_decay·θ)
func (o *stagewise) Step(s *sdk.Step) {
	g := o.backward(s, cmp.Or(o.sigma, envelopeStep(s, &o.recipe.Rate)))
	o.recipe.Descend(s, o.base.Direction(s.T, o.recipe.Prepare(s, g)))
}

// envelopeStep is η as an envelope's step size. That is a divisor, so where a user's scheduler has made it 0, the peak stands in.
func envelopeStep(s *sdk.Step, rate *rule.Rate) float64 { return cmp.Or(rate.Adapting(s), rate.LR) }

// backward returns g. For each stage x′ = φ(w, x), from the last,
//
//	v = weight(φ(·, x), w, λ)
//
// where λ starts as the Moreau gradient of σh at the output, and is carried back by the state rule.
func (o *stagewise) backward(s *sdk.Step, sigma float64) sdk.Tensor {
	solver, g := solver{s.Host, o.options}, s.ZerosLike(s.Params())
	s.Scope(func() {
		links, passes := forward(s)
		solver.carry(links, o.start(s, solver, sigma, passes[len(passes)-1].Output), func(t int, lambda sdk.Tensor) {
			var v sdk.Tensor
			if o.options.Inner == conjugate {
				v = invertAffine(s, s.Stages()[t], passes[t], links[t].weights.pull(lambda), o.options)
			} else {
				v = solver.back(o.options.Weight, links[t].weights, lambda)
			}
			s.Stages()[t].Of(g).Assign(v.Times(1 / sigma))
		})
	})
	return g
}

// forward runs the stages in turn, and keeps their passes for the solvers' first iterations.
func forward(s *sdk.Step) (links []link, passes []sdk.Pass) {
	var x sdk.Tensor // the batch's inputs
	for t, stage := range s.Stages() {
		var last sdk.Pass
		run := func(w, x sdk.Tensor) (next sdk.Tensor, pullW, pullX pull) {
			last = s.Batch().ForwardStage(stage, w, x)
			if t == len(s.Stages())-1 && s.OutputScales() != nil {
				return unscaled(last, outputScales(s))
			}
			return last.Output, last.Backward, last.BackwardInput
		}
		links = append(links, newLink(run, stage.Of(s.Params()), x))
		passes = append(passes, last)
		x = last.Output
	}
	return links, passes
}

// start returns the first λ, from the loss h at the true output x = y/D, where y is the model's
// output and D its scales. Where h is quadratic in y, with curvature c, the Moreau gradient of σh is
//
//	σ∇h / (σcD² + 1)
func (o *stagewise) start(s *sdk.Step, solver solver, sigma float64, y sdk.Tensor) sdk.Tensor {
	D := outputScales(s)
	if o.seed == "envelope" && s.LossName() != "mse" {
		h := func(x sdk.Tensor) (sdk.Scalar, sdk.Tensor) {
			value, gradient := s.Batch().LossAt(x.Times(D).Eval())
			return value, gradient.Assign(gradient.Times(D))
		}
		return solver.envelope(sigma, h, y.Over(D).Eval())
	}
	_, dy := s.Batch().LossAt(y)
	lambda := dy.Times(D).Times(sigma)
	if o.seed == "envelope" {
		c := 2 / float64(y.Size())
		lambda = lambda.Over(sdk.Square(D).Times(sigma * c).Plus(1))
	}
	return dy.Assign(lambda)
}
