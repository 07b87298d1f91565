package nn

import "github.com/optzoo/optzoo/host/engine/native/kernel"

func addFlatten(b *builder, _ string, s *settings) error {
	out := flat(b.head.size())
	if b.head.interleaved() {
		b.emit(step{op: flatten{positions: b.head.positions(), channels: b.head.channels}, out: out})
	}
	b.head.shape = out
	return s.check()
}

// flatten puts each example's values in PyTorch's order, channel by channel.
type flatten struct{ positions, channels int }

func (t flatten) forward(f *frame) bool {
	t.tangent(f, nil, f.x, f.y)
	return false
}

func (t flatten) backward(f *frame, dy, _, dx []float32) {
	f.work.spread(f.rows, costly, operands{frame: f, dst: dx, x: dy}, func(o *operands, from, to int) {
		t := o.frame.op.(flatten)
		transposeEach(o, from, to, t.channels, t.positions)
	})
}

func (t flatten) tangent(f *frame, _, dx, dy []float32) {
	f.work.spread(f.rows, costly, operands{frame: f, dst: dy, x: dx}, func(o *operands, from, to int) {
		t := o.frame.op.(flatten)
		transposeEach(o, from, to, t.positions, t.channels)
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
