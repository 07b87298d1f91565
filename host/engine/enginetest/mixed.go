package enginetest

import (
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/model"
)

// shortRounding is the error of a few roundings to bfloat16, each of up to 2⁻⁸, as a share of the largest value.
const shortRounding = 0.05

// CompareMixed tests that an engine's oracles under mixed precision are near a reference engine's, and that
// the precision ends with its trial.
func CompareMixed(t *testing.T, open, reference engine.Opener) {
	models := problems(t)
	delete(models, "dropout") // each engine draws its own masks
	for name, problem := range models {
		t.Run(name, func(t *testing.T) {
			before, got, after := answers(t, open, problem, model.Float32), answers(t, open, problem, model.Mixed), answers(t, open, problem, model.Float32)
			b := &bench{T: t}
			for what, want := range answers(t, reference, problem, model.Mixed) {
				b.near(what, got[what], want, shortRounding)
				b.near(what+" in float32, after a mixed trial", after[what], before[what], 0)
			}
			if slices.Equal(got["the gradient"], before["the gradient"]) {
				t.Error("the gradient is that of float32")
			}
		})
	}
	t.Run("no product", func(t *testing.T) {
		valley := example(t, check.Example{Input: []int{1}, Layers: []string{"rosenbrock"}, Loss: model.MSE})
		got := answers(t, open, valley, model.Mixed)
		for what, want := range answers(t, open, valley, model.Float32) {
			(&bench{T: t}).near(what, got[what], want, 0)
		}
	})
}

// answers asks each kind of oracle once, in a trial of its own.
func answers(t *testing.T, open engine.Opener, problem *task.Problem, precision model.Precision) map[string][]float64 {
	found := map[string][]float64{}
	problem.Task.Precision = precision
	t.Run(precision.String(), func(t *testing.T) {
		b := newBench(t, open, problem)
		p, output := b.forward(b.params)
		loss, dOutput := b.loss(output)
		found["the output"], found["the loss"] = b.elements(output), []float64{loss}
		found["the gradient"] = b.elements(b.backward(p, dOutput, true))
		for i, block := range b.Layout().Blocks {
			if block.Affine() {
				inputs, signals := b.blank(block.Cols, block.Cols), b.blank(block.Rows, block.Rows)
				b.list(func() {
					b.InputMoment(p, i, inputs)
					b.SignalMoment(p, i, signals)
				})
				found["the input moment of "+block.Name], found["the signal moment of "+block.Name] = b.elements(inputs), b.elements(signals)
			}
		}
		v, tangent := b.drawn(b.params.Rows, 1, -1, 1), b.blank(output.Rows, output.Cols)
		b.list(func() { b.JVP(p, v, engine.Tensor{}, tangent) })
		found["the tangent"] = b.elements(tangent)
	})
	return found
}
