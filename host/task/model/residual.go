package model

import (
	"cmp"

	"github.com/optzoo/optzoo/internal/usage"
)

// A residual is the plan of a block of two 3×3 convolutions and a shortcut.
type residual struct {
	name        string
	out, stride int
	dropout     float32
}

func addResidual(b *builder, name string, s *settings) error {
	r := residual{
		name:   name,
		out:    s.integer("out", required, 1, MaxWidth),
		stride: s.integer("stride", 1, 1, MaxWindow),
	}
	preactivated := s.boolean("preact", false)
	r.dropout = s.probability("dropout", 0)
	if err := cmp.Or(s.check(), b.last.holdsWindow(1, 0)); err != nil {
		return err
	}
	if r.dropout > 0 && !preactivated {
		return usage.Errorf("only the pre-activation block has dropout; add preact=true")
	}
	b.startStage()
	if preactivated {
		r.addPreactivated(b)
	} else {
		r.addBasic(b)
	}
	return nil
}

func (r residual) filters(size, stride int) Convolution {
	return Convolution{Filters: r.out, Size: size, Stride: stride, Pad: size / 2}
}

// reshapes reports whether the shortcut needs a 1×1 convolution.
func (r residual) reshapes(in shape) bool { return r.stride != 1 || in.channels != r.out }

// addBasic adds relu(bn2(conv2(relu(bn1(conv1(x))))) + downsample(x)).
func (r residual) addBasic(b *builder) {
	x := b.last
	conv1 := b.convolution(r.name+".conv1", x.shape, r.filters(3, r.stride))
	bn1 := b.batchNorm(r.name+".bn1", conv1.out)
	conv2 := b.convolution(r.name+".conv2", conv1.out, r.filters(3, 1))
	bn2 := b.batchNorm(r.name+".bn2", conv1.out)
	if r.reshapes(x.shape) {
		b.emit(b.convolution(r.name+".downsample.0", x.shape, r.filters(1, r.stride)))
		b.emit(b.batchNorm(r.name+".downsample.1", conv1.out))
	}
	shortcut := b.last

	b.last = x
	b.emit(conv1, bn1)
	b.activate(ReLU)
	b.emit(conv2, bn2)
	b.join(shortcut)
	b.activate(ReLU)
}

// addPreactivated adds conv2(dropout(relu(bn2(conv1(a))))) + shortcut, where
// a = relu(bn1(x)). The shortcut is x, or downsample(a) if the shape changes.
func (r residual) addPreactivated(b *builder) {
	shortcut := b.last
	b.emit(b.batchNorm(r.name+".bn1", b.last.shape))
	b.activate(ReLU)
	a := b.last
	conv1 := b.convolution(r.name+".conv1", a.shape, r.filters(3, r.stride))
	bn2 := b.batchNorm(r.name+".bn2", conv1.out)
	conv2 := b.convolution(r.name+".conv2", conv1.out, r.filters(3, 1))
	if r.reshapes(a.shape) {
		b.emit(b.convolution(r.name+".downsample.0", a.shape, r.filters(1, r.stride)))
		shortcut = b.last
	}

	b.last = a
	b.emit(conv1, bn2)
	b.activate(ReLU)
	b.dropout(r.dropout)
	b.emit(conv2)
	b.join(shortcut)
}

// join adds an earlier value to the last value.
func (b *builder) join(shortcut value) { b.Nodes[b.last.node].Skip = shortcut.node }
