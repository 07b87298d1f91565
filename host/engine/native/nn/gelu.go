package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
)

type gelu struct{}

func (gelu) forward(f *frame) bool {
	f.gelu(f.y)
	return false
}

func (gelu) backward(f *frame, dy, _, dx []float32) { f.scaleByGeluSlope(dx, dy) }

func (gelu) tangent(f *frame, _, dx, dy []float32) { f.scaleByGeluSlope(dy, dx) }

// gelu writes the GELU of the frame's input.
func (f *frame) gelu(dst []float32) {
	f.work.spread(len(dst), costly, operands{dst: dst, x: f.x}, func(o *operands, from, to int) {
		kernel.Gelu(o.dst[from:to], o.x[from:to])
	})
}

func (f *frame) scaleByGeluSlope(dst, d []float32) {
	f.work.spread(len(dst), costly, operands{frame: f, dst: dst, x: d}, func(o *operands, from, to int) {
		kernel.GeluGrad(o.dst[from:to], o.x[from:to], o.frame.x[from:to])
	})
}

// geluLinear is y = gelu(x)·Wᵀ. Its derivatives find gelu(x) again along with the slope,
// for almost nothing, and that saves a quarter of a transformer's activations.
type geluLinear struct{ linear }

func (l geluLinear) forward(f *frame) bool {
	activated := l.activate(f, nil)
	defer f.work.release(activated)
	return l.forwardOn(f, activated)
}

// activate lends gelu(x), and multiplies d by its slope unless d is nil.
func (geluLinear) activate(f *frame, d []float32) (activated []float32) {
	activated = f.work.take(len(f.x))
	if d == nil {
		f.gelu(activated)
	} else {
		f.work.spread(len(d), costly, operands{frame: f, dst: activated, x: d}, func(o *operands, from, to int) {
			kernel.GeluAndGrad(o.dst[from:to], o.x[from:to], o.frame.x[from:to])
		})
	}
	f.round(activated)
	return activated
}

func (l geluLinear) backward(f *frame, dy, dw, dx []float32) {
	l.inputGradient(f, dy, dx)
	activated := l.activate(f, dx)
	l.weightGradient(f, activated, dy, dw)
	f.work.release(activated)
}

func (l geluLinear) tangent(f *frame, dw, dx, dy []float32) {
	var scaled []float32
	if dx != nil {
		scaled = f.work.take(len(dx))
		f.work.copy(scaled, dx)
	}
	activated := l.activate(f, scaled)
	l.tangentOn(f, activated, dw, scaled, dy)
	f.work.release(activated)
	f.work.release(scaled)
}

func (geluLinear) layerInputs(f *frame, _ *conv.Engine, first, count int, dst []float32) {
	dst = dst[:count*f.Inputs]
	kernel.Gelu(dst, f.x[first*f.Inputs:])
	kernel.Round(f.precision, dst)
}
