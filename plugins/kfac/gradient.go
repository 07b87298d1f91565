package kfac

import (
	"slices"

	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

// gradients gives each layer's G in the form that is the cheaper to precondition. The form changes no equation.
type gradients struct {
	all      sdk.Tensor // in the shape of θ
	pass     sdk.Pass
	examples int
	plain    bool // nothing is clipped or added, so a layer's inputs and signals make up its G
}

func newGradients(s *sdk.Step, pass sdk.Pass, dOutput sdk.Tensor, recipe *rule.Recipe) gradients {
	penalized := recipe.Penalty && recipe.Decay.Lambda != 0
	g := gradients{pass: pass, examples: s.Batch().Size(), plain: !penalized && recipe.Clip.Norm == 0}
	backward := pass.Backward
	if slices.ContainsFunc(s.Blocks(), g.factored) {
		backward = pass.BackwardObserved
	}
	g.all = recipe.Prepare(s, backward(dOutput))
	return g
}

func (g gradients) factored(layer sdk.Block) bool {
	return g.plain && layer.HasSignals() && cheaperFactored(layer, g.examples)
}

func (g gradients) of(layer sdk.Block) gradient {
	if g.factored(layer) {
		return observed(g.pass, layer, 0, g.examples)
	}
	return whole{layer.Of(g.all)}
}

// gradient is a layer's G, out × in.
type gradient interface {
	// between returns LᵀGR.
	between(l, r sdk.Tensor) sdk.Tensor
}

// whole is G as a matrix.
type whole struct{ sdk.Tensor }

func (g whole) between(l, r sdk.Tensor) sdk.Tensor { return sdk.MatMul(l.T(), g.Tensor, r) }

// product is G = sᵀa, where s and a have a row for each example and position.
type product struct{ s, a sdk.Tensor }

func observed(pass sdk.Pass, layer sdk.Block, first, count int) product {
	return product{s: pass.LayerSignals(layer, first, count), a: pass.LayerInputs(layer, first, count)}
}

func (g product) between(l, r sdk.Tensor) sdk.Tensor { return g.rotated(l, r).matrix() }

func (g product) rotated(l, r sdk.Tensor) product {
	return product{s: sdk.MatMul(g.s, l), a: sdk.MatMul(g.a, r)}
}

func (g product) matrix() sdk.Tensor { return sdk.MatMul(g.s.T(), g.a) }

func (g product) rows(first, count int) product {
	return product{s: g.s.Slice(first, count), a: g.a.Slice(first, count)}
}

// cheaperFactored reports whether LᵀGR, for the gradient of so many examples, takes
// clearly fewer operations as (sL)ᵀ(aR). It does when the batch is narrower than the layer.
func cheaperFactored(layer sdk.Block, examples int) bool {
	out, in, rows := float64(layer.Rows), float64(layer.Cols), float64(examples*layer.Positions)
	return 1.2*rows*(out*out+in*in+out*in) < out*in*(out+in)
}
