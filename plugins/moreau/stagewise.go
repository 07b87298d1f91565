package moreau

import (
	"cmp"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// stagewise gives a base rule the result of the Moreau backward pass, in place of the gradient.
type stagewise struct {
	rate     rule.Rate
	decay    rule.Decay
	baseName string
	sigma    float64
	seed     string
	options  Options
	// What is tuned: lr over this range, and sigma, gamma or nothing more.
	lowestRate, highestRate float64
	tuned                   string

	base rule.Rule
}

type hostSolver = solver[sdk.Tensor, sdk.Scalar]

func onHost(s *sdk.Step, options Options) hostSolver {
	return hostSolver{algebra: hosted{s.Host}, Options: options}
}

func (o *stagewise) Declare(h *sdk.Hyperparameters) {
	o.rate.Declare(h, o.lowestRate, o.highestRate)
	sigma := h.Float(&o.sigma, "sigma", "σ, the envelope's step size; a tiny one nears the gradient, and 0 stands for σ = η").AtLeast(0)
	h.Choice(&o.baseName, "base", "the rule that takes v / σ as its gradient, at its default settings", rule.Names()...)
	h.Choice(&o.seed, "seed", "the first λ: the Moreau gradient of σh, or σ∇h", "envelope", "gradient")
	h.Choice(&o.options.State, "state", "the rule that gives the next λ; ibp can point uphill", GBP, MBP, IBP)
	h.Choice(&o.options.Weight, "weight", "the rule that gives a stage's direction", GBP, MBP, IBP)
	o.options.declareSolver(h, "the inner solver: fixed steps, a line search and Barzilai–Borwein steps, "+
		"or conjugate gradients for weight=ibp with bb for the rest", GD, BB, conjugate)
	gamma := h.Float(&o.options.Gamma, "gamma", "γ, the regularization of ibp").AtLeast(0)
	o.decay.Declare(h)

	switch o.tuned {
	case "sigma":
		sigma.SearchLog(1e-3, 3)
	case "gamma":
		gamma.SearchLog(1e-1, 1e4)
	}
}

func (o *stagewise) Setup(s *sdk.Setup) {
	if o.options.Inner == conjugate && o.options.Weight != IBP {
		s.Refuse("inner=cg solves only weight=ibp; use inner=gd or inner=bb with weight=" + o.options.Weight)
	}
	o.base = rule.Named(o.baseName)
	o.base.Setup(s, "base", s.Params())
}

// Step moves against the base rule's direction for the backward pass's result v:
//
//	θ ← θ − η d(v/σ + λθ)
func (o *stagewise) Step(s *sdk.Step) {
	eta := o.rate.At(s)
	sigma := cmp.Or(o.sigma, eta)
	g := s.ZerosLike(s.Params())
	s.Scope(func() {
		solver := onHost(s, o.options)
		links, passes := forward(s)
		lambda := o.start(s, solver, sigma, passes[len(passes)-1].Output)
		solver.backward(links, lambda, func(t int, lambda sdk.Tensor) {
			var v sdk.Tensor
			if o.options.Inner == conjugate {
				v = invertAffine(s, s.Stages()[t], passes[t], lambda, o.options)
			} else {
				v = solver.back(o.options.Weight, links[t].weights, lambda)
			}
			s.Stages()[t].Of(g).SetScaled(1/sigma, v)
		})
	})
	s.Params().AddScaled(-eta, o.base.Direction(s.T, o.decay.Penalize(g, s.Params())))
}

// forward runs the stages in turn, and keeps their passes for the solvers' first iterations.
func forward(s *sdk.Step) (links []link[sdk.Tensor], passes []sdk.Pass) {
	var x sdk.Tensor // the batch's inputs
	for _, stage := range s.Stages() {
		var last sdk.Pass
		run := func(w, x sdk.Tensor) (next sdk.Tensor, pullW, pullX func(sdk.Tensor) sdk.Tensor) {
			last = s.Batch().ForwardStage(stage, w, x)
			return last.Output, last.Backward, last.BackwardInput
		}
		links = append(links, newLink(run, stage.Of(s.Params()), x))
		passes = append(passes, last)
		x = last.Output
	}
	return links, passes
}

// start returns the first λ, from the loss h at the output x. Where h is quadratic,
// with curvature c, the Moreau gradient of σh is
//
//	σ∇h / (1 + σc)
func (o *stagewise) start(s *sdk.Step, solver hostSolver, sigma float64, x sdk.Tensor) sdk.Tensor {
	if o.seed == "envelope" && s.LossName() != "mse" {
		return solver.envelope(sigma, s.Batch().LossAt, x)
	}
	_, gradient := s.Batch().LossAt(x)
	if o.seed == "gradient" {
		return gradient.Scale(sigma)
	}
	c := 2 / float64(x.Size())
	return gradient.Scale(sigma / (1 + sigma*c))
}
