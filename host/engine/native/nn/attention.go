package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

type attention struct {
	model.Attention
	rotary *kernel.Rotary
}

func newAttention(op model.Attention) attention {
	a := attention{Attention: op}
	if op.Rotary {
		a.rotary = kernel.NewRotary(op.Positions, op.HeadWidth)
	}
	return a
}

func (a attention) describe(f *frame) kernel.Attention {
	return kernel.Attention{
		Sequences: f.rows, Positions: a.Positions, Heads: a.Heads, HeadWidth: a.HeadWidth, QKV: f.x, Mixed: f.precision.RoundsFactors(),
		QKNorm: a.QKNorm, Rotary: a.rotary,
	}
}

func (a attention) forward(f *frame) bool {
	f.work.pool.Attend(a.describe(f), f.y)
	return false
}

func (a attention) backward(f *frame, dy, _, dx []float32) {
	f.work.pool.AttendBackward(a.describe(f), dy, dx)
}

func (a attention) tangent(f *frame, _, dx, dy []float32) {
	f.work.pool.AttendTangent(a.describe(f), dy, dx)
}
