package enginetest

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/sdk/proto"
)

// A central difference of this width is good to about differencing, in float32.
const width, differencing = 1e-2, 1e-2

func (b *bench) skipWithout(need proto.Need) {
	if why := b.Lacks(need); why != "" {
		b.Skip(why)
	}
}

func (b *bench) forward(params engine.Tensor) (p engine.Pass, output engine.Tensor) {
	output = b.blank(rows, b.Layout().Outputs)
	b.list(func() { p = b.Forward(engine.Forward{To: len(b.Layout().Stages), Params: params, Output: output}) })
	return p, output
}

// loss returns the loss of an output, and its gradient there.
func (b *bench) loss(output engine.Tensor) (float64, engine.Tensor) {
	gradient := b.blank(output.Rows, output.Cols)
	b.list(func() { b.Loss(1, engine.Batch{}, output, gradient) })
	return b.Read(1), gradient
}

func (b *bench) backward(p engine.Pass, dOutput engine.Tensor, keepSignals bool) engine.Tensor {
	gradient := b.blank(b.params.Rows, 1)
	b.list(func() { b.Backward(p, dOutput, gradient, engine.Tensor{}, keepSignals) })
	return gradient
}

// slope is the derivative of f at x along v.
func (b *bench) slope(x, v engine.Tensor, f func(engine.Tensor) []float64) []float64 {
	at := func(distance float64) []float64 {
		moved := b.blank(x.Rows, x.Cols)
		b.list(func() {
			b.Elementwise(proto.Op_OP_COMBINE, moved, [3]engine.Tensor{x, v}, [2]engine.Number{constant(1), constant(distance)})
		})
		return f(moved)
	}
	ahead := at(width)
	floats.Sub(ahead, at(-width))
	floats.Scale(1/(2*width), ahead)
	return ahead
}

func checkGradient(b *bench) {
	p, output := b.forward(b.params)
	_, dOutput := b.loss(output)
	gradient, v := b.backward(p, dOutput, false), b.drawn(b.params.Rows, 1, -1, 1)
	b.near("the loss's slope", []float64{floats.Dot(b.elements(gradient), b.elements(v))}, b.slope(b.params, v, func(x engine.Tensor) []float64 {
		_, output := b.forward(x)
		loss, _ := b.loss(output)
		return []float64{loss}
	}), differencing)
	b.near("the gradient of the same pass, after others", b.elements(b.backward(p, dOutput, false)), b.elements(gradient), 0)
}

func checkTangent(b *bench) {
	b.skipWithout(proto.Need_NEED_GAUSS_NEWTON)
	p, output := b.forward(b.params)
	v, tangent := b.drawn(b.params.Rows, 1, -1, 1), b.blank(output.Rows, output.Cols)
	b.list(func() { b.JVP(p, v, engine.Tensor{}, tangent) })
	b.near("the tangent", b.elements(tangent), b.slope(b.params, v, func(x engine.Tensor) []float64 {
		_, output := b.forward(x)
		return b.elements(output)
	}), differencing)
}

func part(column engine.Tensor, offset, size int) engine.Tensor {
	column.Offset, column.Rows = column.Offset+offset, size
	return column
}

func checkStages(b *bench) {
	b.skipWithout(proto.Need_NEED_STAGES)
	whole, want := b.forward(b.params)
	_, dOutput := b.loss(want)
	stages, gradient := b.Layout().Stages, b.blank(b.params.Rows, 1)
	var output engine.Tensor
	b.list(func() {
		var passes []engine.Pass
		for i, s := range stages {
			f := engine.Forward{From: i, To: i + 1, Params: part(b.params, s.Offset, s.Size), Input: output, Output: b.blank(rows, s.Outputs)}
			passes, output = append(passes, b.Forward(f)), f.Output
		}
		signal := dOutput
		for i, s := range slices.Backward(stages) {
			dInput := b.blank(rows, s.Inputs)
			b.Backward(passes[i], signal, part(gradient, s.Offset, s.Size), dInput, false)
			b.Free(passes[i])
			signal = dInput
		}
	})
	b.equals("the output of the chain", b.read(output), b.read(want))
	b.equals("the gradient through the chain", b.read(gradient), b.read(b.backward(whole, dOutput, false)))
}

func checkLayers(b *bench) {
	b.skipWithout(proto.Need_NEED_LAYER_STATISTICS)
	p, output := b.forward(b.params)
	_, dOutput := b.loss(output)
	gradient := b.backward(p, dOutput, true)
	for i, block := range b.Layout().Blocks {
		if !block.Affine() {
			continue
		}
		count := rows * block.Positions
		inputs, signals := b.blank(count, block.Cols), b.blank(count, block.Rows)
		inputMoment, signalMoment := b.blank(block.Cols, block.Cols), b.blank(block.Rows, block.Rows)
		b.list(func() {
			b.LayerInputs(p, i, 0, rows, inputs)
			b.LayerSignals(p, i, 0, rows, signals)
			b.InputMoment(p, i, inputMoment)
			b.SignalMoment(p, i, signalMoment)
		})
		a, s := b.read(inputs), b.read(signals)
		b.near("sᵀa", product(s.T(), a).RawMatrix().Data, b.elements(part(gradient, block.Offset, block.Rows*block.Cols)), rounding)
		b.equals("the input moment", b.read(inputMoment), scaled(1/float64(count), product(a.T(), a)))
		b.equals("the signal moment", b.read(signalMoment), scaled(1/float64(count), product(s.T(), s)))
	}
}

func checkCurvature(b *bench) {
	b.skipWithout(proto.Need_NEED_GAUSS_NEWTON)
	b.skipWithout(proto.Need_NEED_DISCREPANCY)
	_, output := b.forward(b.params)
	v, curved := b.drawn(output.Rows, output.Cols, -1, 1), b.blank(output.Rows, output.Cols)
	b.list(func() { b.Curvature(engine.Batch{}, curved, output, v) })
	b.near("the loss's Hessian times v", b.elements(curved), b.slope(output, v, func(moved engine.Tensor) []float64 {
		_, gradient := b.loss(moved)
		return b.elements(gradient)
	}), differencing)
	b.near("the discrepancy's Hessian times v", b.elements(curved), b.slope(output, v, func(moved engine.Tensor) []float64 {
		gradient := b.blank(moved.Rows, moved.Cols)
		b.list(func() { b.Discrepancy(1, engine.Batch{}, moved, output, gradient) })
		return b.elements(gradient)
	}), differencing)
}

// Under labels drawn from the predictions, the gradient is zero on average.
func checkSampledLabels(b *bench) {
	const draws = 400
	_, output := b.forward(b.params)
	gradient, sum := b.blank(output.Rows, output.Cols), make([]float64, output.Size())
	var lengths float64
	for seed := range uint64(draws) {
		b.list(func() { b.SampledLoss(1, engine.Batch{}, seed, output, gradient) })
		floats.Add(sum, b.elements(gradient))
		lengths += floats.Norm(b.elements(gradient), 2)
	}
	if share := floats.Norm(sum, 2) / lengths; !(share < 0.1) { // about 1/√draws is expected
		b.Errorf("the mean gradient has %g of a draw's length", share)
	}
}

// Once the running statistics are the batch's own, evaluation agrees with training, but for their unbiased variance.
func checkEvaluation(b *bench) {
	const unbiasing = 0.03
	at := engine.Weights{Params: slices.Clone(b.Load(b.params)), Buffers: slices.Clone(b.Buffers())}
	first := slices.Clone(at.Buffers)
	for range 100 {
		b.Track(b.params, engine.Batch{}, at.Buffers)
	}
	var all data.Batch
	b.problem.Train.Read(0, rows, &all)
	_, output := b.forward(b.params)
	want, _ := b.loss(output)
	got, _ := b.At(at).Score("train", engine.Examples{Count: rows})
	b.near("the loss in evaluation", []float64{got}, []float64{want}, unbiasing)
	inParts, _ := b.At(at).Score("train", engine.Examples{Count: 1}, engine.Examples{First: 1, Count: 2}, engine.Examples{First: 3, Count: rows - 3})
	b.near("the loss over three batches", []float64{inParts}, []float64{got}, rounding)
	if len(b.At(at).Predict(all.Inputs, rows)) != output.Size() || !slices.Equal(b.Buffers(), first) {
		b.Error("the predictions have another size, or the engine's own statistics moved")
	}
}
