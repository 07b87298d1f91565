package plugin_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/sdk"
)

// checker runs inside the plugin, and hands its complaints to the test as warnings.
type checker struct{ *sdk.Step }

func (c checker) matrix(rows, cols int, values ...float32) sdk.Tensor {
	t := c.Zeros(rows, cols)
	copy(t.Map(), values)
	return t
}

func (c checker) tensor(what string, got sdk.Tensor, want ...float64) {
	for i, x := range got.Clone().Map() {
		if len(want) != got.Size() || !(math.Abs(float64(x)-want[i]) < 1e-5) {
			c.Warn(fmt.Sprintf("%s is %v, want %v", what, got.Clone().Map(), want))
			return
		}
	}
}

func (c checker) scalar(what string, got sdk.Scalar, want float64) {
	if x := got.Read(); !(math.Abs(x-want) < 1e-5) {
		c.Warn(fmt.Sprintf("%s is %v, want %v", what, x, want))
	}
}

func (c checker) same(what string, got, want sdk.Tensor) {
	c.scalar(what+"'s relative error", sdk.Norm(got.Minus(want).Eval()).Over(sdk.Norm(want)), 0)
}

var sdkChecks = map[string]func(checker){
	"elementwise": func(c checker) {
		x, y := c.matrix(1, 3, -2, 0, 4), c.matrix(1, 3, 1, 4, 16)
		c.tensor("a·X + b·Y", x.Times(2).Plus(y.Times(c.Scalar(3))).Eval(), -1, 12, 56)
		c.tensor("X + a·Y⊙Y", x.Plus(y.Times(y).Times(0.5)).Eval(), -1.5, 8, 132)
		c.tensor("X / (√(a·Y) + ε)", x.Over(sdk.Sqrt(y.Times(4)).Plus(2)).Eval(), -0.5, 0, 0.4)
		c.tensor("Plus and Over", x.Plus(2).Over(y).Eval(), 0, 0.5, 0.375)
		c.tensor("Min and Max", sdk.Min(x, y).Plus(sdk.Max(x, y)).Eval(), -1, 4, 20)
		c.tensor("Min and Max of numbers", sdk.Min(sdk.Max(x, -1), 3).Eval(), -1, 0, 3)
		c.tensor("Greater", sdk.Greater(y, 4).Eval(), 0, 0, 1)
		c.tensor("Sign", sdk.Sign(x).Eval(), -1, 0, 1)
		c.tensor("Abs and Square", sdk.Abs(x).Plus(sdk.Square(x)).Eval(), 6, 0, 20)
		c.tensor("Sqrt and Pow", sdk.Pow(sdk.Sqrt(y), -2).Eval(), 1, 0.25, 0.0625)
		c.tensor("Exp and Log", sdk.Log(sdk.Exp(x)).Eval(), -2, 0, 4)
		c.tensor("Tanh", sdk.Tanh(x).Eval(), math.Tanh(-2), 0, math.Tanh(4))
		c.scalar("Mean", sdk.Mean(y), 7)
		c.scalar("MaxAbs", sdk.MaxAbs(x.Times(-1).Eval()), 4)
		draws := c.Normal(400, 400)
		c.scalar("the draws' variance is near 1", sdk.Dot(draws, draws).Over(draws.Size()).Minus(1).Abs().Less(0.02), 1)
		c.scalar("new draws are independent", sdk.Dot(draws, c.Normal(400, 400)).Abs().Less(2000), 1)
	},
	"views": func(c checker) {
		x := c.matrix(2, 3, 1, 2, 3, 4, 5, 6)
		c.tensor("T", x.T(), 1, 4, 2, 5, 3, 6)
		c.tensor("a part of T", x.T().Part(1, 1, 2, 1), 5, 6)
		c.tensor("Diagonal", x.Diagonal(), 1, 5)
		c.tensor("a row repeated", x.Times(x.Slice(0, 1)).Eval(), 1, 4, 9, 4, 10, 18)
		c.tensor("its own column repeated", x.Assign(x.Minus(x.Part(0, 0, 2, 1))), 0, 1, 2, 0, 1, 2)
		c.tensor("SetIdentity", x.Reshape(3, 2).SetIdentity(), 1, 0, 0, 1, 0, 0)
	},
	"matrices": func(c checker) {
		x := c.matrix(2, 2, 2, 1, 1, 2)
		tall := c.matrix(3, 2, 3, 0, 4, 0, 0, -2)
		c.tensor("MatMul", sdk.MatMul(tall, x, x), 15, 12, 20, 16, -8, -10)
		c.tensor("Gram", sdk.Gram(tall.T()), 25, 0, 0, 4)
		inverse := c.Zeros(2, 2)
		c.scalar("SetInverse", inverse.SetInverse(x), 1)
		c.scalar("SetInverse of an indefinite matrix", inverse.SetInverse(x.Times(-1).Eval()), 0)
		c.tensor("the inverse", inverse, 2.0/3, -1.0/3, -1.0/3, 2.0/3)
		values, vectors, ok := sdk.Eigh(x)
		c.scalar("Eigh", ok, 1)
		c.tensor("the eigenvalues", values, 1, 3)
		c.same("QΛQᵀ", sdk.MatMul(vectors.Times(values.T()).Eval(), vectors.T()), x)
		c.scalar("SetOrthonormal", tall.SetOrthonormal(tall), 1)
		c.tensor("Q", tall, 0.6, 0, 0.8, 0, 0, -1)
		c.tensor("a product in place", x.T().Assign(x.MatMul(c.matrix(2, 2, 0, 1, 0, 0))), 0, 2, 0, 1)
	},
	"scalars": func(c checker) {
		x := c.Scalar(9)
		c.scalar("arithmetic", x.Sqrt().Plus(1).Times(x).Minus(6).Over(4).Neg(), -7.5)
		c.scalar("functions", x.Log().Exp().Pow(2).Min(100).Max(0), 81)
		c.scalar("comparisons", x.Less(9).Or(x.Greater(8)).And(x.Over(0).Finite().Not()).Select(5, 6), 5)
	},
	"control": func(c checker) {
		count, evens := c.Scalar(0), c.Scalar(0)
		c.Repeat(100, func() {
			count.Set(count.Plus(1))
			c.If(count.Greater(5), func() { c.Until(count) })
			c.Repeat(2, func() { evens.Set(evens.Plus(1)) })
		})
		c.Repeat(0, func() { count.Set(-1) })
		c.scalar("the rounds", count, 6)
		c.scalar("the inner rounds", evens, 10)
	},
	"oracles": func(c checker) {
		batch, theta := c.Batch(), c.Params()
		loss, g := batch.Gradient(theta)
		c.scalar("Loss", batch.Loss(theta), loss.Read())
		c.scalar("an extra batch is another", c.ExtraBatch(1).Loss(theta).Minus(loss).Abs().Greater(1e-6), 1)

		first, second := c.Stages()[0], c.Stages()[1]
		hidden := batch.ForwardStage(first, first.Of(theta), sdk.Tensor{})
		last := batch.ForwardStage(second, second.Of(theta), hidden.Output)
		_, lambda := batch.LossAt(last.Output)
		c.same("the last stage's gradient", last.Backward(lambda), second.Of(g))
		c.same("the first stage's gradient", hidden.Backward(last.BackwardInput(lambda)), first.Of(g))

		pass, layer, n := batch.Forward(theta), c.Blocks()[0], batch.Size()
		c.same("the stages' tangent", pass.Tangent(g),
			last.Tangent(second.Of(g)).Plus(last.TangentInput(hidden.Tangent(first.Of(g)))).Eval())
		c.same("GaussNewton", pass.GaussNewton(g), pass.Backward(pass.Tangent(g).Times(2/float64(n)).Eval()))
		pass.Observe(lambda)
		a, s := pass.LayerInputs(layer, 0, n), pass.LayerSignals(layer, 0, n)
		c.same("sᵀa", sdk.MatMul(s.T(), a), layer.Of(g))
		c.same("InputMoment", pass.InputMoment(layer).Times(n).Eval(), sdk.Gram(a.T()))
		c.same("SignalMoment", pass.SignalMoment(layer).Times(n).Eval(), sdk.Gram(s.T()))

		discrepancy, _ := batch.Discrepancy(theta, batch.Predict(theta).Plus(2).Eval())
		c.scalar("Discrepancy", discrepancy, 4)
	},
}

func init() {
	for name, check := range sdkChecks {
		register(name, func(s *sdk.Step) {
			check(checker{s})
			s.Record("checked", 1)
		})
	}
}

func TestSDKComputesWhatItSays(t *testing.T) {
	for name := range sdkChecks {
		t.Run(name, func(t *testing.T) {
			progress, err := start(t, name, plugin.Config{}).Run(t.Context(), 1)
			if err != nil || progress.Curves["checked"] != 1 {
				t.Fatalf("the checks did not finish: %v", err)
			}
			for _, complaint := range progress.Warnings {
				t.Error(complaint)
			}
		})
	}
}
