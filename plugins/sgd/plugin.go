package sgd

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

const adamMoments = `m ← β₁m + (1 − β₁)g
v ← β₂v + (1 − β₂)g²
m̂ = m / (1 − β₁ᵗ⁺¹),  v̂ = v / (1 − β₂ᵗ⁺¹)
`

// Plugin serves the first-order optimizers.
var Plugin = sdk.Plugin{Name: "sgd", Optimizers: []sdk.Definition{
	{
		Name:      "sgd",
		Summary:   "stochastic gradient descent",
		Equations: "θ ← θ − ηg",
		Numerics:  1,
		New:       func() sdk.Optimizer { return newDescent(rule.SGD{}, 1e-3, 1e-3, 3) },
	},
	{
		Name:      "sgdm",
		Summary:   "SGD with heavy-ball or Nesterov momentum",
		Equations: "v ← μv + g\nθ ← θ − ηv,  or θ − η(g + μv) with nesterov",
		Numerics:  1,
		New:       func() sdk.Optimizer { return newDescent(rule.NewMomentum(), 1e-3, 1e-4, 1).withModifiers() },
	},
	{
		Name:      "rmsprop",
		Summary:   "the gradient over its recent root mean square",
		Equations: "v ← αv + (1 − α)g²\nθ ← θ − ηg / (√v + ε)",
		Numerics:  1,
		New:       func() sdk.Optimizer { return newDescent(rule.NewRMSprop(), 1e-2, 1e-5, 3e-2) },
	},
	{
		Name:      "adam",
		Summary:   "the gradient's recent mean over its recent root mean square",
		Equations: adamMoments + "θ ← θ − ηm̂ / (√v̂ + ε)",
		Numerics:  1,
		New:       func() sdk.Optimizer { return newAdam(rule.NewAdam()) },
	},
	{
		Name:      "adamw",
		Summary:   "Adam with decoupled weight decay",
		Equations: adamMoments + "θ ← (1 − ηλ)θ − ηm̂ / (√v̂ + ε)",
		Numerics:  1,
		New:       func() sdk.Optimizer { return newAdamW(rule.NewAdam()) },
	},
	{
		Name:      "nadamw",
		Summary:   "AdamW with Nesterov momentum, the baseline of AlgoPerf",
		Equations: "m and v̂ are Adam's\nm̂ = (β₁m + (1 − β₁)g) / (1 − β₁ᵗ⁺¹)\nθ ← (1 − ηλ)θ − ηm̂ / (√v̂ + ε)",
		Numerics:  1,
		New: func() sdk.Optimizer {
			adam := rule.NewAdam()
			adam.Nesterov = true
			return newAdamW(adam)
		},
	},
}}

func newAdam(adam *rule.Adam) *descent { return newDescent(adam, 1e-3, 1e-5, 1e-1).withModifiers() }

func newAdamW(adam *rule.Adam) *descent {
	o := newAdam(adam)
	o.recipe.Penalty, o.recipe.Decay.Lambda = false, 0.01
	return o
}

func newDescent(direction tunableRule, lr, lowest, highest float64) *descent {
	recipe := rule.Recipe{Rate: rule.Rate{LR: lr}, Penalty: true}
	return &descent{rule: direction, recipe: recipe, lowestRate: lowest, highestRate: highest}
}
