package nn

import "github.com/optzoo/optzoo/host/engine/native/kernel"

// An activation is applied in place to a node's output. Its slope is a function of
// its result, so the values before it need no memory of their own.
type activation int

const (
	none activation = iota
	relu
	tanh
	sigmoid
)

var activationKernels = [...]struct {
	apply func(dst, x []float32)
	slope func(dst, dy, y []float32)
	cost  int
}{
	relu:    {kernel.Relu, kernel.ReluGrad, cheap},
	tanh:    {kernel.Tanh, kernel.TanhGrad, costly},
	sigmoid: {kernel.Sigmoid, kernel.SigmoidGrad, costly},
}

// fusible reports whether the image kernels can apply the activation themselves.
func (a activation) fusible() bool { return a == none || a == relu }

func (a activation) add(b *builder, _ string, s *settings) error {
	b.activate(a)
	return s.check()
}

// activate fuses an activation into the node that made the head, if that has none yet.
func (b *builder) activate(a activation) {
	if b.head.node == modelInput || b.model.nodes[b.head.node].activation != none {
		b.emit(step{op: identity{}, out: b.head.shape})
	}
	b.model.nodes[b.head.node].activation = a
}

// rectifiesAtOnce reports whether a product's kernel can finish the node: no skip comes before its ReLU.
func (f *frame) rectifiesAtOnce() bool { return f.activation == relu && f.skipped == nil }

// activate applies the node's activation to y.
func (f *frame) activate() {
	cost := activationKernels[f.activation].cost
	f.work.spread(len(f.y), cost, operands{frame: f, dst: f.y}, func(o *operands, from, to int) {
		activationKernels[o.frame.activation].apply(o.dst[from:to], o.dst[from:to])
	})
}

// scaleBySlope carries a gradient or a tangent through the activation.
func (f *frame) scaleBySlope(dst, d []float32) {
	f.work.spread(len(dst), cheap, operands{frame: f, dst: dst, x: d}, func(o *operands, from, to int) {
		activationKernels[o.frame.activation].slope(o.dst[from:to], o.x[from:to], o.frame.y[from:to])
	})
}

// identity carries an activation that has no other node to join.
type identity struct{}

func (identity) forward(f *frame) bool {
	f.work.copy(f.y, f.x)
	return false
}

func (identity) backward(f *frame, dy, _, dx []float32) { f.work.copy(dx, dy) }

func (identity) tangent(f *frame, _, dx, dy []float32) { f.work.copy(dy, dx) }
