package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
	"github.com/optzoo/optzoo/internal/usage"
)

func addConvolution(b *builder, name string, s *settings) error {
	filters := conv.Convolution{
		Filters: s.integer("out", required, 1, MaxWidth),
		Size:    s.integer("size", required, 1, MaxWindow),
		Stride:  s.integer("stride", 1, 1, MaxWindow),
		Pad:     s.integer("pad", 0, 0, MaxWindow),
		Bias:    s.boolean("bias", true),
	}
	if err := s.check(); err != nil {
		return err
	}
	if err := b.head.holdsWindow(filters.Size, filters.Pad); err != nil {
		return err
	}
	b.startStage()
	b.emit(b.convolution(name, b.head.shape, filters))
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

func (s shape) asImage() conv.Shape {
	return conv.Shape{Height: s.height, Width: s.width, Channels: s.channels}
}

func imageShape(s conv.Shape) shape {
	return shape{channels: s.Channels, height: s.Height, width: s.Width, image: true}
}

// convolution adds the parameters of filters over images of shape in.
func (b *builder) convolution(name string, in shape, filters conv.Convolution) step {
	filters.In = in.asImage()
	out := imageShape(filters.Out())
	patch := shape{channels: in.channels, height: filters.Size, width: filters.Size, image: true}
	b.patchValues = max(b.patchValues, product(out.positions(), patch.size()))
	return step{op: convolution{filters: filters}, params: b.affine(name, patch, out, filters.Bias), out: out}
}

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
	images.Patches(c.filters, dst, f.x[first*f.inputs:][:count*f.inputs], count)
}
