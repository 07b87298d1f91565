package model

import (
	"cmp"

	"github.com/optzoo/optzoo/internal/usage"
)

func addConvolution(b *builder, name string, s *settings) error {
	filters := Convolution{
		Filters: s.integer("out", required, 1, MaxWidth),
		Size:    s.integer("size", required, 1, MaxWindow),
		Stride:  s.integer("stride", 1, 1, MaxWindow),
		Pad:     s.integer("pad", 0, 0, MaxWindow),
		Bias:    s.boolean("bias", true),
	}
	if err := cmp.Or(s.check(), b.last.holdsWindow(filters.Size, filters.Pad)); err != nil {
		return err
	}
	b.startStage()
	b.emit(b.convolution(name, b.last.shape, filters))
	return nil
}

// holdsWindow checks that s is an image in which a square window fits.
func (s shape) holdsWindow(size, pad int) error {
	if !s.image {
		return usage.Errorf("it takes an image, [channels, height, width], but gets %v", s)
	}
	if room := min(s.height, s.width) + 2*pad; size > room {
		return usage.Errorf("size is %d, but it gets %v; want at most %d", size, s, room)
	}
	return nil
}

// windows is the shape that has a position for each window over the image s.
func (s shape) windows(height, width, stride, pad int) shape {
	s.height, s.width = (s.height+2*pad-height)/stride+1, (s.width+2*pad-width)/stride+1
	return s
}

func (s shape) asImage() Image { return Image{Height: s.height, Width: s.width, Channels: s.channels} }

// convolution adds the parameters of filters over images of shape in.
func (b *builder) convolution(name string, in shape, filters Convolution) step {
	filters.In = in.asImage()
	out := in.windows(filters.Size, filters.Size, filters.Stride, filters.Pad).withChannels(filters.Filters)
	patch := shape{channels: in.channels, height: filters.Size, width: filters.Size, image: true}
	b.patchValues = max(b.patchValues, Product(out.positions(), patch.size()))
	return step{op: filters, params: b.affine(name, patch, out, filters.Bias), out: out}
}

func addMaxPool(b *builder, _ string, s *settings) error {
	before := b.last.node
	if err := b.pool(s, true); err != nil {
		return err
	}
	// ReLU and the maximum commute, and there are fewer values to mask after pooling.
	// Batch-norm keeps its ReLU, which costs it nothing.
	if before == NetworkInput {
		return nil
	}
	n := &b.Nodes[before]
	if _, ok := n.Op.(Convolution); ok && n.Activation == ReLU {
		n.Activation = NoActivation
		b.activate(ReLU)
	}
	return nil
}

func addAveragePool(b *builder, _ string, s *settings) error { return b.pool(s, false) }

func (b *builder) pool(s *settings, largest bool) error {
	size := s.integer("size", required, 1, MaxWindow)
	stride := s.integer("stride", size, 1, MaxWindow)
	if err := cmp.Or(s.check(), b.last.holdsWindow(size, 0)); err != nil {
		return err
	}
	b.emitPooling(Pooling{Height: size, Width: size, Stride: stride, Max: largest})
	return nil
}

func addGlobalPool(b *builder, _ string, s *settings) error {
	if err := cmp.Or(s.check(), b.last.holdsWindow(1, 0)); err != nil {
		return err
	}
	b.emitPooling(Pooling{Height: b.last.height, Width: b.last.width})
	return nil
}

func (b *builder) emitPooling(windows Pooling) {
	windows.In = b.last.asImage()
	b.emit(step{op: windows, out: b.last.windows(windows.Height, windows.Width, max(1, windows.Stride), 0)})
}

func addFlatten(b *builder, _ string, s *settings) error {
	out := flat(b.last.size())
	if b.last.interleaved() {
		b.emit(step{op: Flatten{Positions: b.last.positions(), Channels: b.last.channels}, out: out})
	}
	b.last.shape = out
	return s.check()
}
