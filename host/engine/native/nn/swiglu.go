package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
)

// swigluLinear is y = swiglu(x)·Wᵀ. Like geluLinear, it keeps no activations: its derivatives find them again.
// It always follows another layer of its stage, so dx is never nil.
type swigluLinear struct{ linear }

// row is one position's part of the activations, and wideRow its part of x, which has gates and values.
func (l swigluLinear) row(data []float32, i int) []float32 { return data[i*l.In:][:l.In] }

func (l swigluLinear) wideRow(data []float32, i int) []float32 { return data[2*i*l.In:][:2*l.In] }

// activate runs work that writes swiglu(x) in o.dst, for ranges of positions.
func (l swigluLinear) activate(o operands, work func(o *operands, from, to int)) {
	o.frame.work.spread(len(o.dst)/l.In, costly, o, work)
	o.frame.round(o.dst)
}

func (l swigluLinear) forward(f *frame) bool {
	activated := f.work.take(len(f.x) / 2)
	defer f.work.release(activated)
	l.activate(operands{frame: f, dst: activated}, func(o *operands, from, to int) {
		l := o.frame.op.(swigluLinear)
		for i := from; i < to; i++ {
			kernel.SwiGLU(l.row(o.dst, i), l.wideRow(o.frame.x, i))
		}
	})
	return l.forwardOn(f, activated)
}

func (l swigluLinear) backward(f *frame, dy, dw, dx []float32) {
	activated := f.work.take(len(f.x) / 2)
	l.inputGradient(f, dy, activated)
	l.activate(operands{frame: f, dst: activated, x: dx}, func(o *operands, from, to int) {
		l := o.frame.op.(swigluLinear)
		for i := from; i < to; i++ {
			kernel.SwiGLUAndGrad(l.row(o.dst, i), l.wideRow(o.x, i), l.wideRow(o.frame.x, i))
		}
	})
	l.weightGradient(f, activated, dy, dw)
	f.work.release(activated)
}

func (l swigluLinear) tangent(f *frame, dw, dx, dy []float32) {
	activated, tangent := f.work.take(len(f.x)/2), f.work.take(len(f.x)/2)
	l.activate(operands{frame: f, dst: activated, tangent: tangent, x: dx}, func(o *operands, from, to int) {
		l := o.frame.op.(swigluLinear)
		for i := from; i < to; i++ {
			kernel.SwiGLUAndTangent(l.row(o.dst, i), l.row(o.tangent, i), l.wideRow(o.x, i), l.wideRow(o.frame.x, i))
		}
	})
	l.tangentOn(f, activated, dw, tangent, dy)
	f.work.release(activated)
	f.work.release(tangent)
}

func (l swigluLinear) layerInputs(f *frame, _ *conv.Engine, first, count int, dst []float32) {
	dst = dst[:count*f.Inputs/2]
	for i := range len(dst) / l.In {
		kernel.SwiGLU(l.row(dst, i), l.wideRow(f.x[first*f.Inputs:], i))
	}
	kernel.Round(f.precision, dst)
}
