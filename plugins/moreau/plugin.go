package moreau

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

const (
	lossAndSignal = "h is the loss of the model's output, and λ is what the backward pass carries, not the weight decay\n"

	ruleEquations = lossAndSignal + `gbp(φ, z, λ) = ∇φ(z)λ
mbp(φ, z, λ) = argmin_y λᵀφ(z − y) + ‖y‖²/2
ibp(φ, z, λ) = argmin_y ‖φ(z − y) − φ(z) + λ‖²/2 + γ‖y‖²/2
λ = argmin_y σh(x − y) + ‖y‖²/2 at the output x, or σ∇h(x) with seed=gradient
for each stage x′ = φ(w, x), from the last:
    v = weight(φ(·, x), w, λ)
    λ ← state(φ(w, ·), x, λ)
θ ← θ − η·base(v / σ)`

	plainEquations = lossAndSignal + `λ = argmin_y σh(x − y) + ‖y‖²/2 at the output x
for each stage x′ = φ(w, x), from the last:
    w ← w − (η/σ)·argmin_y λᵀφ(w − y, x) + ‖y‖²/2
    λ ← argmin_y λᵀφ(w, x − y) + ‖y‖²/2,  at the old w`

	adamEquations = `for each layer, with its inputs X as rows:
    V = G(XᵀX + γI)⁻¹,  by conjugate gradients
θ ← θ − η·adam(V)`
)

// Plugin serves moreau, its three presets, and moreau-direct.
var Plugin = sdk.Plugin{Name: "moreau", Optimizers: []sdk.Definition{
	{
		Name:      "moreau",
		Summary:   "back-propagation of Moreau gradients, with a choice of rules and solvers",
		Equations: ruleEquations,
		Needs:     []sdk.Need{sdk.NeedStages},
		Numerics:  3,
		New:       func() sdk.Optimizer { return newStagewise() },
	},
	{
		Name:      "m-gd",
		Summary:   "plain Moreau steps on the whole training set",
		Equations: plainEquations,
		Needs:     []sdk.Need{sdk.NeedStages, sdk.NeedFullBatch},
		Numerics:  3,
		New:       func() sdk.Optimizer { return newStagewise() },
	},
	{
		Name:      "m-sgd",
		Summary:   "plain Moreau steps on mini-batches",
		Equations: plainEquations,
		Needs:     []sdk.Need{sdk.NeedStages},
		Numerics:  3,
		New:       func() sdk.Optimizer { return newStagewise() },
	},
	{
		Name:      "m-adam",
		Summary:   "Adam on each layer's regularized inverse of the back-propagated gradient",
		Equations: adamEquations,
		Needs:     []sdk.Need{sdk.NeedStages},
		Numerics:  2,
		New: func() sdk.Optimizer {
			o := newStagewise()
			o.seed, o.options.State, o.options.Weight, o.options.Inner = "gradient", GBP, IBP, conjugate
			o.baseName, o.recipe.Rate.LR, o.lowestRate, o.highestRate = "adam", 1e-3, 1e-5, 1e-1
			o.sigma, o.tuned = 1, "gamma"
			return o
		},
	},
	{
		Name:      "moreau-direct",
		Summary:   "the Moreau gradient of the whole loss, by an inner solver",
		Equations: "θ ← θ − argmin_y ηJ(θ − y) + ‖y‖²/2,  at the peak η, scaled by the schedule",
		Numerics:  2,
		New: func() sdk.Optimizer {
			return &direct{rate: rule.Rate{LR: 0.1}, options: Options{Inner: BB, Iters: 5}.withDefaults()}
		},
	},
}}

// The default σ is small because mbp takes its gradient a step of σ ahead. A long one turns off the ReLUs that λ would
// lower, and leaves on those that it would raise, so activations grow. A regression can diverge at σ = 0.3.
func newStagewise() *stagewise {
	return &stagewise{
		recipe: rule.Recipe{Rate: rule.Rate{LR: 0.1}, Penalty: true}, sigma: 0.01, options: Options{}.withDefaults(),
		lowestRate: 1e-3, highestRate: 10, tuned: "sigma",
	}
}

func (o *Options) declareSolver(h *sdk.Hyperparameters, help string, solvers ...Solver) {
	h.Choice(&o.Inner, "inner", help, solvers...)
	h.Int(&o.Iters, "iters", "the inner solver's iterations").AtLeast(1).AtMost(sdk.MaxRepeats)
	h.Float(&o.InnerLR, "inner_lr", "gd's step size, and the first that bb tries").Above(0)
}
