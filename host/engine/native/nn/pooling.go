package nn

import "github.com/optzoo/optzoo/host/engine/native/kernel/conv"

func addMaxPool(b *builder, _ string, s *settings) error {
	before := b.head.node
	if err := b.pool(s, true); err != nil {
		return err
	}
	// ReLU and the maximum commute, and there are fewer values to mask after pooling.
	// Batch-norm keeps its ReLU, which costs it nothing.
	if before == modelInput {
		return nil
	}
	n := &b.model.nodes[before]
	if _, ok := n.op.(convolution); ok && n.activation == relu {
		n.activation = none
		b.activate(relu)
	}
	return nil
}

func addAveragePool(b *builder, _ string, s *settings) error { return b.pool(s, false) }

func (b *builder) pool(s *settings, largest bool) error {
	size := s.integer("size", required, 1, MaxWindow)
	stride := s.integer("stride", size, 1, MaxWindow)
	if err := s.check(); err != nil {
		return err
	}
	if err := b.head.holdsWindow(size, 0); err != nil {
		return err
	}
	b.emitPooling(conv.Pooling{Height: size, Width: size, Stride: stride, Max: largest})
	return nil
}

func addGlobalPool(b *builder, _ string, s *settings) error {
	if err := s.check(); err != nil {
		return err
	}
	if err := b.head.holdsWindow(1, 0); err != nil {
		return err
	}
	b.emitPooling(conv.Pooling{Height: b.head.height, Width: b.head.width})
	return nil
}

func (b *builder) emitPooling(windows conv.Pooling) {
	windows.In = b.head.asImage()
	b.emit(step{op: pooling{windows}, out: imageShape(windows.Out())})
}

type pooling struct{ windows conv.Pooling }

func (p pooling) forward(f *frame) bool {
	f.work.images.Pool(p.windows, f.y, f.x, f.rows)
	return false
}

func (p pooling) backward(f *frame, dy, _, dx []float32) {
	f.work.images.PoolBackward(p.windows, dx, dy, f.x, f.rows)
}

func (p pooling) tangent(f *frame, _, dx, dy []float32) {
	f.work.images.PoolTangent(p.windows, dy, dx, f.x, f.rows)
}
