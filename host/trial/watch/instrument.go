package watch

import (
	"context"

	"github.com/optzoo/optzoo/host/engine"
)

// instrument is an engine on which a model is differentiated, and never trained.
type instrument struct {
	engine.Engine
	// params holds the weights in question, and vector a gradient or an eigenvector's guess.
	params, vector engine.Tensor
}

// batch is one of the trial's, with its number of examples.
type batch struct {
	engine.Batch
	rows int
}

// scratch is the only scalar that an instrument uses.
const scratch engine.Scalar = 0

func (e *instrument) setUp() {
	e.params, e.vector = e.column(), e.column()
	e.Init(e.Map(e.params), e.Buffers())
}

// column allocates a value for each parameter, and outputs one for each output of a batch.
func (e *instrument) column() engine.Tensor { return e.Allocate(e.Layout().Size, 1, false) }

func (e *instrument) outputs(b batch) engine.Tensor {
	return e.Allocate(b.rows, e.Layout().Outputs, false)
}

// withPass runs a batch through the model as a step of training would, and frees the pass and all that use allocates.
func (e *instrument) withPass(at engine.Weights, b batch, use func(pass engine.Pass, output engine.Tensor)) {
	copy(e.Map(e.params), at.Params)
	copy(e.Buffers(), at.Buffers)
	e.Begin()
	defer e.End()
	mark, output := e.Top(), e.outputs(b)
	pass := e.Forward(engine.Forward{Batch: b.Batch, To: len(e.Layout().Stages), Params: e.params, Output: output})
	use(pass, output)
	e.Free(pass)
	e.Release(mark)
}

// gradient is that of the batch's loss. It is valid until the next call of any method.
func (e *instrument) gradient(at engine.Weights, b batch) (gradient []float32) {
	e.withPass(at, b, func(pass engine.Pass, output engine.Tensor) {
		dOutput := e.outputs(b)
		e.Loss(scratch, b.Batch, output, dOutput)
		e.Backward(pass, dOutput, e.vector, engine.Tensor{}, false)
		gradient = e.Load(e.vector)
		e.Wait() // tells of a failure to load it
	})
	return gradient
}

// sharpness is the top eigenvalue of JᵀHJ, where J is the Jacobian of the batch's outputs in
// the weights, and H the Hessian of the loss in those outputs. It is NaN if it was not found.
func (e *instrument) sharpness(ctx context.Context, at engine.Weights, b batch) (value float64) {
	e.withPass(at, b, func(pass engine.Pass, output engine.Tensor) {
		tangent, curved := e.outputs(b), e.outputs(b)
		value = topEigenvalue(ctx, e, [3]engine.Tensor{e.vector, e.column(), e.column()}, func(dst, v engine.Tensor) {
			e.JVP(pass, v, engine.Tensor{}, tangent)
			e.Curvature(b.Batch, curved, output, tangent)
			e.Backward(pass, curved, dst, engine.Tensor{}, false)
		})
	})
	return value
}
