package sdk

import "github.com/optzoo/optzoo/sdk/proto"

// Pass is a forward pass that can be differentiated, any number of times, until
// its scope ends. The parameters and input that it was given must not change meanwhile.
type Pass struct {
	// Output has a row for each example.
	Output Tensor

	tape         value
	size, inputs int
}

// Forward runs the whole model on the batch, at params.
func (b Batch) Forward(params Tensor) Pass { return b.forward(b.step.stages, params, Tensor{}) }

// ForwardStage runs one stage at weights w, in the shape of [Stage.Of], and at
// the input x. For the first stage, the zero Tensor stands for the batch's inputs.
func (b Batch) ForwardStage(stage Stage, w, x Tensor) Pass {
	return b.forward(b.step.stages[stage.index:stage.index+1], w, x)
}

func (b Batch) forward(stages []Stage, params, input Tensor) Pass {
	first, last := stages[0], stages[len(stages)-1]
	pass := Pass{
		Output: b.step.empty(b.Size(), last.Outputs),
		size:   last.Offset + last.Size - first.Offset,
		inputs: first.Inputs,
	}
	params.mustBe("the column of parameters", pass.size, 1)
	pass.tape = b.step.create(proto.Op_OP_FORWARD,
		b.index, first.index, last.index+1, params.handle, input.optional(), pass.Output.handle)
	return pass
}

// Backward returns Jᵀλ, where J is the Jacobian of the output in the parameters.
func (p Pass) Backward(lambda Tensor) Tensor {
	gradient := p.tape.owner().empty(p.size, 1)
	p.backward(lambda, gradient, Tensor{}, false)
	return gradient
}

// BackwardInput returns Jᵀλ, where J is the Jacobian of the output in the input.
func (p Pass) BackwardInput(lambda Tensor) Tensor {
	gradient := p.tape.owner().empty(p.Output.rows, p.inputs)
	p.backward(lambda, Tensor{}, gradient, false)
	return gradient
}

func (p Pass) backward(lambda, dParams, dInput Tensor, keepSignals bool) {
	lambda.mustBe("the gradient at the output", p.Output.rows, p.Output.cols)
	p.tape.owner().out.emit(proto.Op_OP_BACKWARD,
		p.tape.handle, lambda.handle, dParams.optional(), dInput.optional(), flag(keepSignals))
}

// Tangent returns Jv, the change of the output along v in the parameters.
func (p Pass) Tangent(v Tensor) Tensor { return p.jvp(v, Tensor{}) }

// TangentInput returns Jv, the change of the output along v in the input.
func (p Pass) TangentInput(v Tensor) Tensor { return p.jvp(Tensor{}, v) }

func (p Pass) jvp(dParams, dInput Tensor) Tensor {
	change := p.Output.blank()
	p.tape.owner().out.emit(proto.Op_OP_JVP, p.tape.handle, dParams.optional(), dInput.optional(), change.handle)
	return change
}

// GaussNewton returns JᵀHJv for a pass of the whole model, where H is the
// Hessian of the loss in the output. JᵀHJ is also the Hessian of the
// discrepancy, which is the Fisher matrix.
func (p Pass) GaussNewton(v Tensor) Tensor {
	change, curved := p.Tangent(v), p.Output.blank()
	p.tape.host.out.emit(proto.Op_OP_CURVATURE, curved.handle, p.Output.handle, change.handle)
	return p.Backward(curved)
}

// Observe carries λ back from the output, and keeps what reaches each layer's
// output: the signals of [Pass.LayerSignals] and [Pass.SignalMoment]. They last
// until the pass is next differentiated.
func (p Pass) Observe(lambda Tensor) { p.backward(lambda, Tensor{}, Tensor{}, true) }

// BackwardObserved is [Pass.Backward] and [Pass.Observe] in one sweep.
func (p Pass) BackwardObserved(lambda Tensor) Tensor {
	gradient := p.tape.owner().empty(p.size, 1)
	p.backward(lambda, gradient, Tensor{}, true)
	return gradient
}

// LayerInputs returns a layer's inputs a for count examples from first on: a row
// for each example and position, ending in a 1 if the layer has a bias.
func (p Pass) LayerInputs(layer Block, first, count int) Tensor {
	return p.layer(proto.Op_OP_LAYER_INPUTS, layer, first, count, layer.Cols)
}

// LayerSignals returns the gradients s at a layer's output, in rows that match
// those of [Pass.LayerInputs], so that sᵀa is the layer's gradient.
func (p Pass) LayerSignals(layer Block, first, count int) Tensor {
	return p.layer(proto.Op_OP_LAYER_SIGNALS, layer, first, count, layer.Rows)
}

func (p Pass) layer(op proto.Op, layer Block, first, count, width int) Tensor {
	rows := p.tape.owner().empty(count*layer.Positions, width)
	p.tape.host.out.emit(op, p.tape.handle, layer.index, first, count, rows.handle)
	return rows
}

// InputMoment returns the mean of aaᵀ over a layer's examples and positions. Once the pass has
// signals, that leaves out padding: positions with neither a label nor a signal.
func (p Pass) InputMoment(layer Block) Tensor {
	return p.moment(proto.Op_OP_INPUT_MOMENT, layer, layer.Cols)
}

// SignalMoment returns the mean of ssᵀ over a layer's examples and positions.
func (p Pass) SignalMoment(layer Block) Tensor {
	return p.moment(proto.Op_OP_SIGNAL_MOMENT, layer, layer.Rows)
}

func (p Pass) moment(op proto.Op, layer Block, side int) Tensor {
	moment := p.tape.owner().empty(side, side)
	p.tape.host.out.emit(op, p.tape.handle, layer.index, moment.handle)
	return moment
}
