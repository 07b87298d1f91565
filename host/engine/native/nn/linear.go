package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
	"github.com/optzoo/optzoo/host/task/model"
)

type linear struct {
	model.Linear
	linearSignals
}

// matrix views parameters, their gradient or their tangent as [W b].
func (l linear) matrix(w []float32) kernel.Matrix { return kernel.Dense(w, l.Out, len(w)/l.Out) }

// weights views the W of [W b].
func (l linear) weights(w []float32) kernel.Matrix { return l.matrix(w).Block(0, 0, l.Out, l.In) }

func (l linear) asInputs(x []float32) kernel.Matrix { return kernel.Dense(x, len(x)/l.In, l.In) }

func (l linear) asOutputs(y []float32) kernel.Matrix { return kernel.Dense(y, len(y)/l.Out, l.Out) }

func (l linear) forward(f *frame) bool { return l.forwardOn(f, f.x) }

func (l linear) forwardOn(f *frame, x []float32) bool {
	fuse := f.rectifiesAtOnce()
	f.products().Linear(l.asInputs(x), l.matrix(f.w), l.Bias, fuse, l.asOutputs(f.y))
	return fuse
}

func (l linear) backward(f *frame, dy, dw, dx []float32) {
	l.weightGradient(f, f.x, dy, dw)
	l.inputGradient(f, dy, dx)
}

func (l linear) weightGradient(f *frame, x, dy, dw []float32) {
	if dw != nil {
		f.sumOuter(l.asOutputs(dy), l.asInputs(x), l.matrix(dw))
	}
}

func (l linear) inputGradient(f *frame, dy, dx []float32) {
	if dx != nil {
		f.products().Gemm(1, l.asOutputs(dy), l.weights(f.w), 0, l.asInputs(dx))
	}
}

func (l linear) tangent(f *frame, dw, dx, dy []float32) { l.tangentOn(f, f.x, dw, dx, dy) }

func (l linear) tangentOn(f *frame, x, dw, dx, dy []float32) {
	var keep float32
	if dw != nil {
		f.products().Linear(l.asInputs(x), l.matrix(dw), l.Bias, false, l.asOutputs(dy))
		keep = 1
	}
	if dx != nil {
		f.products().Gemm(1, l.asInputs(dx), l.weights(f.w).T(), keep, l.asOutputs(dy))
	}
}

func (l linear) layerInputs(f *frame, _ *conv.Engine, first, count int, dst []float32) {
	cols, x := f.Params.Size/l.Out, l.asInputs(f.x[first*f.Inputs:][:count*f.Inputs])
	for i := range x.Rows {
		row := dst[i*cols:][:cols]
		copy(row, x.Row(i))
		if l.Bias {
			row[l.In] = 1
		}
	}
}
