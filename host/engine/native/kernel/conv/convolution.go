package conv

import "github.com/optzoo/optzoo/host/engine/native/kernel"

// Convolution describes a layer of square filters over zero-padded images.
// Its weights are a row-major Filters × Cols() block whose columns run (kh, kw, cin), bias last.
type Convolution struct {
	In                         Shape
	Filters, Size, Stride, Pad int
	Bias                       bool
	// Mixed rounds the images and the filters to bfloat16 before they are multiplied. It leaves the bias as it is.
	Mixed bool
}

// Out returns the shape of the output. Size must not exceed the padded input.
func (c Convolution) Out() Shape {
	return Shape{
		Height:   (c.In.Height+2*c.Pad-c.Size)/c.Stride + 1,
		Width:    (c.In.Width+2*c.Pad-c.Size)/c.Stride + 1,
		Channels: c.Filters,
	}
}

// Cols returns the length of a row of the weights, which is also that of a patch.
func (c Convolution) Cols() int {
	if c.Bias {
		return c.fanIn() + 1
	}
	return c.fanIn()
}

func (c Convolution) fanIn() int { return c.Size * c.Size * c.In.Channels }

// algorithm is a way to compute a convolution.
type algorithm int

const (
	lowered  algorithm = iota // patches, then GEMM
	direct                    // products gathered from the images where they lie
	winograd                  // F(4×4, 3×3)
)

// algorithm picks the fastest way that the kernels offer. It does not look at the number of images,
// so that an image's result does not depend on the batch that holds it. acrossBatchJob counts as direct.
func (c Convolution) algorithm(k *kernelSet) algorithm {
	switch {
	case k.multiply == nil:
		return lowered
	case c.suitsWinograd(k.lanes):
		return winograd
	default:
		return direct
	}
}

// WorkspaceBytes bounds the workspace that an Engine on so many threads needs for the layer, but
// for its small index tables. Layers share it, so a model needs the largest of these, not their sum.
func (c Convolution) WorkspaceBytes(threads int) int64 {
	perThread := max(winogradFloats(winogradBlock, winogradBlock), patchRows*c.Cols()) // the direct algorithms need less
	if c.Mixed {
		perThread += 2 * ceilDiv(chunkPixels, min(c.In.Pixels(), c.Out().Pixels())) * (c.In.Len() + c.Out().Len())
	}
	partials := max(int64(threads-1)*int64(c.Filters)*int64(c.Cols()), int64(threads)*refinement*smallGradient)
	return 4 * (int64(threads)*int64(perThread) + partials)
}

// Convolve computes y = x ∗ w + bias for count images. The layer's tangent takes two calls:
// (x, dw) with no flags, then (dx, w) with Add|SkipBias.
func (e *Engine) Convolve(c Convolution, y, x, w []float32, count int, flags Flag) {
	e.sweep(sweep{layer: c, in: c.In, out: c.Out(), src: x, dst: y, w: w, count: count, flags: flags})
}

// ConvolveBackward computes the input's gradient dx from the output's, dy. The only flag is Add.
// After a fused ReLU, dy must already be masked.
func (e *Engine) ConvolveBackward(c Convolution, dx, dy, w []float32, count int, flags Flag) {
	flags = flags&Add | SkipBias
	e.sweep(sweep{layer: c, in: c.Out(), out: c.In, src: dy, dst: dx, w: w, count: count, flags: flags, backward: true})
}

func (e *Engine) sweep(s sweep) {
	// The assembly checks no bounds.
	s.src, s.dst = s.src[:s.count*s.in.Len()], s.dst[:s.count*s.out.Len()]
	s.w = s.w[:s.layer.Filters*s.layer.Cols()]
	s.format = e.kernels.format(&s.layer, s.in.Channels%2 == 0)
	switch algorithm := s.layer.algorithm(e.kernels); {
	case algorithm == lowered:
		e.lowered = loweredJob{e, s}
		e.pool.Run(&e.lowered)
	case algorithm == direct && s.suitsAcrossBatch(e.kernels):
		e.acrossBatch.plan(e, s)
		e.pool.Run(&e.acrossBatch)
	case algorithm == direct:
		e.direct.plan(e, s)
		e.pool.Run(&e.direct)
	default:
		e.winograd.plan(e, s)
		e.pool.Run(&e.winograd)
	}
}

// WeightGradient computes the gradient dw of the weights and bias, summed over count images.
func (e *Engine) WeightGradient(c Convolution, dw, x, dy []float32, count int) {
	out := c.Out()
	dw = dw[:c.Filters*c.Cols()]
	if count == 0 {
		clear(dw)
		return
	}
	g := gradient{engine: e, layer: c, out: out, x: x[:count*c.In.Len()], dy: dy[:count*out.Len()]}
	g.format = e.kernels.format(&c, true)
	var job kernel.Job
	switch c.algorithm(e.kernels) {
	case lowered:
		g.split = newSplit(1, count, len(e.workers))
		e.loweredGradient = loweredGradientJob{g}
		job = &e.loweredGradient
	case direct:
		g.split = newSplit(ceilDiv(c.Filters, filterBlock), count, len(e.workers)).refined(len(dw), count*out.Pixels())
		e.directGradient.plan(g)
		job = &e.directGradient
	case winograd:
		g.split = newSplit(ceilDiv(c.Filters, winogradBlock)*ceilDiv(c.In.Channels, winogradBlock), count, len(e.workers))
		e.winogradGradient = winogradGradientJob{g}
		job = &e.winogradGradient
	}
	e.partials.begin(dw, g.split.parts)
	e.pool.Run(job)
	if g.split.parts > 1 {
		e.pool.Run(&e.partials)
	}
	if c.Bias {
		for filter, sum := range e.columnSums(g.dy, c.Filters) {
			dw[filter*c.Cols()+c.fanIn()] = float32(sum)
		}
	}
}

// sweep is a convolution in either direction: going backward is a convolution too, with the
// filters flipped and the roles of their two channel axes exchanged.
type sweep struct {
	layer       Convolution
	in, out     Shape // of src and dst
	src, dst, w []float32
	count       int
	flags       Flag
	backward    bool
	format      kernel.Format // of a direct product, which pairs adjacent channels
}

// pixelStep is how many taps apart one source pixel reaches two adjacent output pixels.
func (s *sweep) pixelStep() int {
	if s.backward {
		return 1
	}
	return s.layer.Stride
}

// source is the shape of a source image in words.
func (s *sweep) source() Shape { return Shape{s.in.Height, s.in.Width, s.format.Words(s.in.Channels)} }

// tap returns the in.Channels × out.Channels weights at one place in the filters, as the sweep meets them.
func (s *sweep) tap(row, col int) kernel.Matrix {
	c := s.layer
	weights := kernel.Dense(s.w, c.Filters, c.Cols())
	index := row*c.Size + col
	if s.backward {
		index = c.Size*c.Size - 1 - index
		return weights.Block(0, index*c.In.Channels, c.Filters, c.In.Channels)
	}
	return weights.Block(0, index*c.In.Channels, c.Filters, c.In.Channels).T()
}

// finish returns what ends the sum over a block of input channels, for a block of output channels.
// It writes the bias to the buffer, once for each of the pixels that lie side by side.
func (s *sweep) finish(buffer []float32, inputs, outputs span, pixels int) finish {
	f := finish{bias: &buffer[0], add: s.flags&Add != 0 || inputs.from > 0, floor: noFloor}
	clear(buffer)
	if inputs.to < s.in.Channels {
		return f
	}
	if s.flags&ReLU != 0 {
		f.floor = 0
	}
	if c := s.layer; c.Bias && s.flags&SkipBias == 0 {
		for i := range pixels * outputs.len() {
			buffer[i] = s.w[(outputs.from+i%outputs.len())*c.Cols()+c.fanIn()]
		}
	}
	return f
}

// gradient is the work of one WeightGradient. Its jobs write to the engine's partial sums.
type gradient struct {
	engine *Engine
	layer  Convolution
	out    Shape
	x, dy  []float32
	split  split
	format kernel.Format // of a direct product, which pairs adjacent images
}
