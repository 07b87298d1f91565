package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

// An activation is applied in place to a node's output. Its slope is a function of
// its result, so the values before it need no memory of their own.
var activationKernels = [...]struct {
	apply func(dst, x []float32)
	slope func(dst, dy, y []float32)
	cost  int
}{
	model.ReLU:    {kernel.Relu, kernel.ReluGrad, cheap},
	model.Tanh:    {kernel.Tanh, kernel.TanhGrad, costly},
	model.Sigmoid: {kernel.Sigmoid, kernel.SigmoidGrad, costly},
}

// fusible reports whether the image kernels can apply the activation themselves.
func fusible(a model.Activation) bool { return a == model.NoActivation || a == model.ReLU }

// rectifiesAtOnce reports whether a product's kernel can finish the node: no skip comes before its ReLU.
func (f *frame) rectifiesAtOnce() bool { return f.Activation == model.ReLU && f.skipped == nil }

// activate applies the node's activation to y.
func (f *frame) activate() {
	cost := activationKernels[f.Activation].cost
	f.work.spread(len(f.y), cost, operands{frame: f, dst: f.y}, func(o *operands, from, to int) {
		activationKernels[o.frame.Activation].apply(o.dst[from:to], o.dst[from:to])
	})
}

// scaleBySlope carries a gradient or a tangent through the activation.
func (f *frame) scaleBySlope(dst, d []float32) {
	f.work.spread(len(dst), cheap, operands{frame: f, dst: dst, x: d}, func(o *operands, from, to int) {
		activationKernels[o.frame.Activation].slope(o.dst[from:to], o.x[from:to], o.frame.y[from:to])
	})
}

type identity struct{}

func (identity) forward(f *frame) bool {
	f.work.copy(f.y, f.x)
	return false
}

func (identity) backward(f *frame, dy, _, dx []float32) { f.work.copy(dx, dy) }

func (identity) tangent(f *frame, _, dx, dy []float32) { f.work.copy(dy, dx) }
