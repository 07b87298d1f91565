package plugin_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/sdk"
)

func elements(t sdk.Tensor) (values [9]float64) {
	for i, x := range t.Clone().Map() {
		values[i] = float64(x)
	}
	return values
}

// draw makes a formula over 3 × 3 matrices, and says what it comes to.
func draw(random *rand.Rand, leaves []sdk.Tensor, depth int) (sdk.Operand, [9]float64) {
	if depth == 0 || random.IntN(5) == 0 {
		t := leaves[random.IntN(len(leaves))]
		return t, elements(t)
	}
	left, x := draw(random, leaves, depth-1)
	right, y := draw(random, leaves, depth-1)
	e := left.(interface {
		Plus(sdk.Operand) sdk.Expr
		Minus(sdk.Operand) sdk.Expr
		Times(sdk.Operand) sdk.Expr
		Over(sdk.Operand) sdk.Expr
		MatMul(sdk.Operand) sdk.Expr
	})
	product := func(i int, other func(k int) float64) float64 {
		return x[i/3*3]*other(0) + x[i/3*3+1]*other(1) + x[i/3*3+2]*other(2)
	}
	forms := []struct {
		sdk.Expr
		at func(i int) float64
	}{
		{e.Plus(right), func(i int) float64 { return x[i] + y[i] }},
		{e.Minus(right), func(i int) float64 { return x[i] - y[i] }},
		{e.Times(right), func(i int) float64 { return x[i] * y[i] }},
		{e.Times(0.5), func(i int) float64 { return x[i] / 2 }},
		{e.Minus(1), func(i int) float64 { return x[i] - 1 }},
		{sdk.Square(left), func(i int) float64 { return x[i] * x[i] }},
		{sdk.Tanh(left), func(i int) float64 { return math.Tanh(x[i]) }},
		{sdk.Max(0.25, left), func(i int) float64 { return max(0.25, x[i]) }},
		{e.Over(sdk.Sqrt(sdk.Square(right).Times(4)).Plus(1)), func(i int) float64 { return x[i] / (2*math.Abs(y[i]) + 1) }},
		{e.MatMul(right), func(i int) float64 { return product(i, func(k int) float64 { return y[3*k+i%3] }) }},
	}
	form := forms[random.IntN(len(forms))]
	var want [9]float64
	for i := range want {
		want[i] = form.at(i)
	}
	return form.Expr, want
}

func init() {
	// The place is among the formula's own operands, also transposed.
	register("random-formulas", func(s *sdk.Step) {
		random := rand.New(rand.NewPCG(1, 2))
		for round := range 400 {
			s.Scope(func() {
				place := sdk.Tanh(s.Normal(3, 3)).Eval()
				formula, want := draw(random, []sdk.Tensor{place, place.T(), sdk.Tanh(s.Normal(3, 3)).Eval()}, 3)
				for i, got := range place.Assign(formula).Map() {
					if !(math.Abs(float64(got)-want[i]) <= 1e-4*(1+max(slices.Max(want[:]), -slices.Min(want[:])))) {
						s.Warn(fmt.Sprintf("formula %d gave %v, want %v", round, got, want[i]))
					}
				}
			})
		}
	})
	register("control", func(s *sdk.Step) {
		c := checker{s}
		row := c.matrix(1, 2, 1, 2)
		outer := s.ScopeTensor(func() sdk.Operand { return row.T().MatMul(row.Plus(1).Eval()) })
		sum := s.ScopeScalar(func() sdk.Scalar { return sdk.Sum(row.Times(2).Eval()) })
		s.Zeros(9, 9) // over what the scopes have freed
		c.tensor("ScopeTensor", outer, 2, 3, 4, 6)
		c.tensor("a column and a row", row.T().Minus(row).Eval(), 0, -1, 1, 0)
		c.tensor("a Gram matrix added to another", outer.Plus(row.T().Gram()).Eval(), 3, 5, 6, 10)
		c.tensor("a root less ε", row.Over(sdk.Sqrt(sdk.Square(row)).Minus(0.5)).Eval(), 2, 4./3)
		c.scalar("ScopeScalar", sum, 6)
		for first, want := range []float64{5, 0} {
			condition := s.Scalar(first)
			s.IfElse(condition, func() { condition.Set(0) }, func() { condition.Set(5) })
			c.scalar("IfElse", condition, want)
		}
	})
}

func TestFormulasAndScopesGiveWhatTheySay(t *testing.T) {
	for _, name := range []string{"random-formulas", "control"} {
		progress, err := start(t, name, plugin.Config{}).Run(t.Context(), 1)
		if err != nil || progress.Steps != 1 || len(progress.Warnings) > 0 {
			t.Errorf("%s: error %v, and complaints %q", name, err, progress.Warnings)
		}
	}
}
