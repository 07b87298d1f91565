// Package sgd has the first-order optimizers of torch.optim, with the same
// defaults and results: sgd, sgdm, rmsprop, adam and adamw. It also has nadamw.
package sgd

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// tunableRule is a rule with hyperparameters of its own.
type tunableRule interface {
	rule.Rule
	Declare(*sdk.Hyperparameters)
}

type descent struct {
	rule   tunableRule
	recipe rule.Recipe
	// The range over which lr is tuned.
	lowestRate, highestRate float64
	modifiable              bool
}

// withModifiers offers cautious and hyperball, for a rule with momentum.
func (o *descent) withModifiers() *descent {
	o.modifiable = true
	return o
}

func (o *descent) Declare(h *sdk.Hyperparameters) {
	o.recipe.Declare(h, o.lowestRate, o.highestRate)
	o.rule.Declare(h)
	if o.modifiable {
		o.recipe.DeclareModifiers(h)
	}
}

func (o *descent) Setup(s *sdk.Setup) {
	o.rule.Setup(s, "rule", s.Params())
}

// Step moves against the rule's direction d:
//
//	θ ← θ − η d(g + λθ),  or, decoupled,  θ ← (1 − ηλ)θ − η d(g)
func (o *descent) Step(s *sdk.Step) {
	g := o.recipe.Gradient(s)
	o.recipe.Descend(s, o.rule.Direction(s.T, g))
}
