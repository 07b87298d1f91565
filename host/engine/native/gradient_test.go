package native_test

import (
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

// update is some commands on the parameters, their gradient and a state of their size.
type update func(e engine.Engine, params, gradient, state engine.Tensor)

// combine does dst = a·x + y.
func combine(e engine.Engine, dst engine.Tensor, a float64, x, y engine.Tensor) {
	e.Elementwise(proto.Op_OP_COMBINE, dst, [3]engine.Tensor{x, y}, [2]engine.Number{{Constant: a}, {Constant: 1}})
}

func part(t engine.Tensor, from, size int) engine.Tensor {
	t.Offset, t.Rows = t.Offset+from, size
	return t
}

var updates = map[string]update{
	"momentum": func(e engine.Engine, params, gradient, state engine.Tensor) {
		combine(e, state, 0.9, state, gradient)
		combine(e, params, -0.01, state, params)
	},
	"in the gradient's place": func(e engine.Engine, params, gradient, _ engine.Tensor) {
		combine(e, gradient, 0.1, params, gradient)
		combine(e, params, -0.01, gradient, params)
	},
	"a part, and then the whole": func(e engine.Engine, params, gradient, state engine.Tensor) {
		combine(e, part(state, 0, 9000), 0.5, part(gradient, 5000, 9000), part(state, 0, 9000))
		combine(e, params, -0.01, gradient, params)
	},
	"released, with another tensor in its place": func(e engine.Engine, params, gradient, state engine.Tensor) {
		combine(e, gradient, 0.1, params, gradient)
		combine(e, params, -0.01, gradient, params)
		e.Release(gradient.Offset)
		other := e.Allocate(gradient.Rows, 1, false)
		combine(e, other, 2, params, state)
		e.Wait()
		combine(e, state, 0.5, other, state)
	},
	"one element for all": func(e engine.Engine, _, gradient, state engine.Tensor) {
		combine(e, state, 0.5, part(gradient, 100_000, 1), gradient)
	},
}

const wideRows = 5

// wideProblem has two layers whose gradients are deferred.
func wideProblem(t *testing.T) *task.Problem {
	problem, err := check.Example{
		Input: []int{3}, Loss: model.MSE, Rows: wideRows, Batch: wideRows,
		Layers: []string{"linear:out=520", "tanh", "linear:out=530", "tanh", "linear:out=510,bias=false", "tanh", "linear:out=2"},
	}.Problem()
	if err != nil {
		t.Fatal(err)
	}
	return problem
}

func TestUpdatesRunBehindADeferredGradientAsIfAfterIt(t *testing.T) {
	problem := wideProblem(t)
	train := func(step update, waits bool) (arena []float32) {
		arena = make([]float32, 1<<22)
		e, err := native.Provider{}.Open(engine.Config{Problem: problem, Seed: 1, Threads: 3, Arena: arena})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = e.Close() }()
		model := e.Layout()
		params, state := e.Allocate(model.Size, 1, true), e.Allocate(model.Size, 1, true)
		output, dOutput := e.Allocate(wideRows, model.Outputs, false), e.Allocate(wideRows, model.Outputs, false)
		gradient := e.Allocate(model.Size, 1, false)
		e.Init(e.Map(params), e.Buffers())
		e.Begin()
		defer e.End()
		for range 2 {
			pass := e.Forward(engine.Forward{To: len(model.Stages), Params: params, Output: output})
			e.Loss(0, engine.Batch{}, output, dOutput)
			e.Backward(pass, dOutput, gradient, engine.Tensor{}, false)
			e.Free(pass)
			if waits {
				e.Wait()
			}
			step(e, params, gradient, state)
		}
		return arena
	}
	for name, step := range updates {
		if !slices.Equal(train(step, false), train(step, true)) {
			t.Errorf("%s: waiting for the gradient changed the result", name)
		}
	}
}
