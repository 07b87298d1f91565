package conv

import "github.com/optzoo/optzoo/host/kernel"

// Convolution describes a layer of square filters over zero-padded images.
// Its weights are a row-major Filters × Cols() block whose columns run (kh, kw, cin), bias last.
type Convolution struct {
	In                         Shape
	Filters, Size, Stride, Pad int
	Bias                       bool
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

// WorkspaceBytes bounds the workspace that an Engine on so many threads needs for the layer.
// Layers share it, so a model needs the largest of these, and not their sum.
func (c Convolution) WorkspaceBytes(threads int) int64 {
	return 4 * int64(c.Out().Pixels()*c.Cols()*threads)
}

// Convolve computes y = x ∗ w + bias for count images. The layer's tangent takes two calls:
// (x, dw) with no flags, then (dx, w) with Add|SkipBias.
func (e *Engine) Convolve(c Convolution, y, x, w []float32, count int, flags Flag) {
	out := c.Out()
	patches := kernel.Dense(grow(&e.patches, out.Pixels()*c.Cols()), out.Pixels(), c.Cols())
	cols := c.Cols()
	if flags&SkipBias != 0 {
		cols = c.fanIn()
	}
	weights := kernel.Dense(w, c.Filters, c.Cols()).Block(0, 0, c.Filters, cols)
	var beta float32
	if flags&Add != 0 {
		beta = 1
	}
	for n := range count {
		e.Patches(c, patches.Data, x[n*c.In.Len():], 1)
		image := y[n*out.Len():][:out.Len()]
		e.pool.Gemm(1, patches.Block(0, 0, patches.Rows, cols), weights.T(), beta, kernel.Dense(image, out.Pixels(), c.Filters))
		if flags&ReLU != 0 {
			kernel.Relu(image, image)
		}
	}
}

// ConvolveBackward computes the input's gradient dx from the output's, dy. The only flag is Add.
// After a fused ReLU, dy must already be masked.
func (e *Engine) ConvolveBackward(c Convolution, dx, dy, w []float32, count int, flags Flag) {
	out := c.Out()
	patches := kernel.Dense(grow(&e.patches, out.Pixels()*c.Cols()), out.Pixels(), c.Cols())
	if flags&Add == 0 {
		clear(dx[:count*c.In.Len()])
	}
	for n := range count {
		e.pool.Gemm(1, kernel.Dense(dy[n*out.Len():], out.Pixels(), c.Filters), kernel.Dense(w, c.Filters, c.Cols()), 0, patches)
		c.eachTap(func(tap, input int) { dx[n*c.In.Len()+input] += patches.Data[tap] })
	}
}

// WeightGradient computes the gradient dw of the weights and bias, summed over count images.
func (e *Engine) WeightGradient(c Convolution, dw, x, dy []float32, count int) {
	out := c.Out()
	patches := kernel.Dense(grow(&e.patches, out.Pixels()*c.Cols()), out.Pixels(), c.Cols())
	clear(dw[:c.Filters*c.Cols()])
	for n := range count {
		e.Patches(c, patches.Data, x[n*c.In.Len():], 1)
		e.pool.Gemm(1, kernel.Dense(dy[n*out.Len():], out.Pixels(), c.Filters).T(), patches, 1, kernel.Dense(dw, c.Filters, c.Cols()))
	}
}

// Patches writes one row of Cols() values for each output position of count images: the inputs
// under the filter, in the order of the weights' columns, and then a 1 if the layer has a bias.
func (e *Engine) Patches(c Convolution, dst, x []float32, count int) {
	size := c.Out().Pixels() * c.Cols()
	for n := range count {
		patches := dst[n*size:][:size]
		clear(patches)
		c.eachTap(func(tap, input int) { patches[tap] = x[n*c.In.Len()+input] })
		for i := c.fanIn(); c.Bias && i < size; i += c.Cols() {
			patches[i] = 1
		}
	}
}

// eachTap pairs each value of an image's patches with its place in the image, padding aside.
func (c Convolution) eachTap(visit func(tap, input int)) {
	out := c.Out()
	for p := range out.Pixels() {
		for k := range c.Size * c.Size {
			row := p/out.Width*c.Stride + k/c.Size - c.Pad
			col := p%out.Width*c.Stride + k%c.Size - c.Pad
			if row < 0 || row >= c.In.Height || col < 0 || col >= c.In.Width {
				continue
			}
			for ch := range c.In.Channels {
				visit(p*c.Cols()+k*c.In.Channels+ch, (row*c.In.Width+col)*c.In.Channels+ch)
			}
		}
	}
}
