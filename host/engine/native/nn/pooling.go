package nn

import "github.com/optzoo/optzoo/host/engine/native/kernel/conv"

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
