package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

type flatten model.Flatten

func (t flatten) forward(f *frame) bool {
	t.tangent(f, nil, f.x, f.y)
	return false
}

func (t flatten) backward(f *frame, dy, _, dx []float32) {
	f.work.spread(f.rows, costly, operands{frame: f, dst: dx, x: dy}, func(o *operands, from, to int) {
		t := o.frame.op.(flatten)
		transposeEach(o, from, to, t.Channels, t.Positions)
	})
}

func (t flatten) tangent(f *frame, _, dx, dy []float32) {
	f.work.spread(f.rows, costly, operands{frame: f, dst: dy, x: dx}, func(o *operands, from, to int) {
		t := o.frame.op.(flatten)
		transposeEach(o, from, to, t.Positions, t.Channels)
	})
}

// transposeEach transposes examples [from, to) of x, each rows × cols, into dst.
func transposeEach(o *operands, from, to, rows, cols int) {
	size := rows * cols
	for i := from; i < to; i++ {
		example := kernel.Dense(o.x[i*size:][:size], rows, cols)
		kernel.Copy(kernel.Dense(o.dst[i*size:][:size], cols, rows), example.T())
	}
}
