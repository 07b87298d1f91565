package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
)

type convolution struct {
	linearSignals
	filters conv.Convolution
}

func (c convolution) forward(f *frame) bool {
	fuse := f.rectifiesAtOnce()
	var flags conv.Flag
	if fuse {
		flags = conv.ReLU
	}
	f.work.images.Convolve(c.filters, f.y, f.x, f.w, f.rows, flags)
	return fuse
}

func (c convolution) backward(f *frame, dy, dw, dx []float32) { c.pull(f, dy, dw, dx, 0) }

func (c convolution) backwardAdding(f *frame, dy, dw, dx []float32) { c.pull(f, dy, dw, dx, conv.Add) }

func (c convolution) pull(f *frame, dy, dw, dx []float32, flags conv.Flag) {
	if dw != nil {
		f.work.images.WeightGradient(c.filters, dw, f.x, dy, f.rows)
	}
	if dx != nil {
		f.work.images.ConvolveBackward(c.filters, dx, dy, f.w, f.rows, flags)
	}
}

func (c convolution) tangent(f *frame, dw, dx, dy []float32) {
	flags := conv.SkipBias
	if dw != nil {
		f.work.images.Convolve(c.filters, dy, f.x, dw, f.rows, 0)
		flags |= conv.Add
	}
	if dx != nil {
		f.work.images.Convolve(c.filters, dy, dx, f.w, f.rows, flags)
	}
}

func (c convolution) layerInputs(f *frame, images *conv.Engine, first, count int, dst []float32) {
	images.Patches(c.filters, dst, f.x[first*f.Inputs:][:count*f.Inputs], count)
}
