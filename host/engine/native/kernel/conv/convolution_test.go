package conv

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

func layer(in Shape, filters, size, stride, pad int, bias bool) Convolution {
	return Convolution{In: in, Filters: filters, Size: size, Stride: stride, Pad: pad, Bias: bias}
}

// factor is a value as the layer multiplies it.
func (c Convolution) factor(v float32) float64 {
	if c.Mixed {
		v = model.BFloat16.Nearest(v)
	}
	return float64(v)
}

// checkLayer checks a layer on each engine, in float32 and in mixed precision.
func checkLayer(t *testing.T, rng *rand.Rand, all map[string]*Engine, c Convolution, count int) {
	t.Helper()
	for _, c.Mixed = range []bool{false, true} {
		e := newExample(rng, c, count)
		for name, engine := range all {
			e.check(t, name, engine)
		}
	}
}

// eachTap is the definition of a convolution: it visits each output position's columns of the patch
// that lie inside the image, with the index of their input.
func eachTap(c Convolution, count int, visit func(position, column, input int)) {
	out := c.Out()
	for position := range count * out.Pixels() {
		image, pixel := position/out.Pixels(), position%out.Pixels()
		for tap := range c.Size * c.Size {
			y := pixel/out.Width*c.Stride + tap/c.Size - c.Pad
			x := pixel%out.Width*c.Stride + tap%c.Size - c.Pad
			if y < 0 || y >= c.In.Height || x < 0 || x >= c.In.Width {
				continue
			}
			for channel := range c.In.Channels {
				visit(position, tap*c.In.Channels+channel, image*c.In.Len()+(y*c.In.Width+x)*c.In.Channels+channel)
			}
		}
	}
}

// example is a layer's operands, and its results in float64. y is without the bias.
type example struct {
	Convolution
	count              int
	x, w, dy           []float32
	y, dx, dw, patches []float64
}

func newExample(rng *rand.Rand, c Convolution, count int) example {
	positions, cols := count*c.Out().Pixels(), c.Cols()
	e := example{
		Convolution: c, count: count,
		x: normal(rng, count*c.In.Len()), w: normal(rng, c.Filters*cols), dy: normal(rng, positions*c.Filters),
		y: make([]float64, positions*c.Filters), dx: make([]float64, count*c.In.Len()),
		dw: make([]float64, c.Filters*cols), patches: make([]float64, positions*cols),
	}
	eachTap(c, count, func(position, column, input int) {
		x := c.factor(e.x[input])
		e.patches[position*cols+column] = float64(e.x[input])
		for filter := range c.Filters {
			output, weight := position*c.Filters+filter, filter*cols+column
			e.y[output] += x * c.factor(e.w[weight])
			e.dx[input] += c.factor(e.dy[output]) * c.factor(e.w[weight])
			e.dw[weight] += c.factor(e.dy[output]) * x
		}
	})
	for i := 0; c.Bias && i < len(e.dy); i++ {
		e.patches[i/c.Filters*cols+cols-1] = 1
		e.dw[i%c.Filters*cols+cols-1] += float64(e.dy[i])
	}
	return e
}

// finished returns what Convolve should leave in a destination that held dy.
func (e example) finished(flags Flag) []float64 {
	want := make([]float64, len(e.y))
	for i, y := range e.y {
		if e.Bias && flags&SkipBias == 0 {
			y += float64(e.w[(i%e.Filters+1)*e.Cols()-1])
		}
		if flags&Add != 0 {
			y += float64(e.dy[i])
		}
		if flags&ReLU != 0 {
			y = max(y, 0)
		}
		want[i] = y
	}
	return want
}

// tolerance is about forty roundings of the largest result, for every algorithm alike.
const tolerance = 5e-6

func (e example) check(t *testing.T, name string, engine *Engine) {
	t.Helper()
	c := e.Convolution
	name = fmt.Sprintf("%s, %d of %+v: ", name, e.count, c)
	for _, flags := range []Flag{0, Add | SkipBias, ReLU, Add | ReLU} {
		y := blank(len(e.y))
		if flags&Add != 0 {
			copy(y.values, e.dy)
		}
		engine.Convolve(c, y.values, e.x, e.w, e.count, flags)
		y.check(t, fmt.Sprint(name, "output with flags ", flags), e.finished(flags), tolerance)
	}

	dx := blank(len(e.dx))
	engine.ConvolveBackward(c, dx.values, e.dy, e.w, e.count, 0)
	dx.check(t, name+"input gradient", e.dx, tolerance)
	engine.ConvolveBackward(c, dx.values, e.dy, e.w, e.count, Add)
	for i := range dx.values {
		dx.values[i] /= 2
	}
	dx.check(t, name+"input gradient added to itself", e.dx, tolerance)

	dw := blank(len(e.dw))
	engine.WeightGradient(c, dw.values, e.x, e.dy, e.count)
	dw.check(t, name+"weight gradient", e.dw, tolerance)

	patches := blank(len(e.patches))
	engine.Patches(c, patches.values, e.x, e.count)
	patches.check(t, name+"patches", e.patches, 0)
}

func TestConvolutionAtBlockEdges(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	all := engines(t)
	for _, test := range []struct {
		layer Convolution
		count int
	}{
		{layer(Shape{32, 32, 3}, 6, 5, 1, 0, true), 2},    // pixels side by side
		{layer(Shape{14, 14, 6}, 16, 5, 1, 0, true), 5},   // the same going back, and a short last chunk
		{layer(Shape{7, 7, 3}, 6, 3, 1, 1, true), 64},     // across the batch
		{layer(Shape{7, 7, 4}, 6, 3, 1, 1, false), 64},    // the same, with channels that pair
		{layer(Shape{13, 18, 16}, 16, 3, 1, 1, false), 4}, // several groups of tiles
		{layer(Shape{3, 5, 144}, 272, 3, 1, 1, true), 1},  // several Winograd blocks each way
		{layer(Shape{2, 2, 130}, 101, 3, 1, 1, true), 3},  // several packed blocks and filter blocks
		{layer(Shape{2, 2, 144}, 160, 3, 2, 1, true), 3},  // wide and strided
		{layer(Shape{2, 1, 3}, 1100, 1, 1, 0, true), 2},   // more blocks than need parts
		{layer(Shape{5, 5, 16}, 32, 1, 2, 0, false), 3},   // inputs that no output reads
		{layer(Shape{2, 3, 5}, 7, 2, 1, 3, true), 2},      // outputs that read only padding
		{layer(Shape{4, 4, 16}, 16, 3, 1, 4, true), 2},    // tiles that hold only padding
		{layer(Shape{23, 23, 3}, 20, 11, 4, 2, false), 1}, // a large filter
		{layer(Shape{6, 6, 16}, 16, 3, 1, 1, true), 0},    // no images
		{layer(Shape{6, 6, 2}, 3, 3, 2, 1, true), 0},      // the same, by another algorithm
	} {
		checkLayer(t, rng, all, test.layer, test.count)
	}
}

func TestConvolutionOfRandomShapes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	all := engines(t)
	for i := range 120 {
		c := Convolution{Size: 1 + rng.IntN(5), Stride: 1 + rng.IntN(3), Pad: rng.IntN(3), Bias: rng.IntN(2) == 0}
		c.In.Channels, c.Filters = 1+rng.IntN(12), 1+rng.IntN(12)
		switch i % 6 {
		case 0:
			c.Filters = 1 + rng.IntN(70)
		case 1:
			c.In.Channels = 1 + rng.IntN(70)
		case 2:
			c.Size, c.Stride, c.In.Channels, c.Filters = 3, 1, 8<<rng.IntN(3), 16+8*rng.IntN(3)
		}
		smallest := max(1, c.Size-2*c.Pad)
		c.In.Height, c.In.Width = smallest+rng.IntN(6), smallest+rng.IntN(9)
		checkLayer(t, rng, all, c, 1+rng.IntN(3))
	}
}

func TestConvolutionKeepsNaNThroughReLU(t *testing.T) {
	for name, engine := range engines(t) {
		for _, size := range []int{1, 3} {
			c := layer(Shape{4, 4, 16}, 16, size, 1, size/2, false)
			x, y := make([]float32, c.In.Len()), make([]float32, c.Out().Len())
			x[0] = nan
			engine.Convolve(c, y, x, make([]float32, c.Filters*c.Cols()), 1, ReLU)
			if !math.IsNaN(float64(y[0])) {
				t.Errorf("%s, size %d: NaN became %g", name, size, y[0])
			}
		}
	}
}

func TestShortSlicesPanic(t *testing.T) {
	pool := kernel.NewPool(1)
	defer pool.Close()
	c := layer(Shape{4, 4, 16}, 16, 3, 1, 1, false)
	defer func() {
		if recover() == nil {
			t.Error("Convolve accepted an output too short for its images")
		}
	}()
	NewEngine(pool).Convolve(c, make([]float32, c.Out().Len()), make([]float32, 2*c.In.Len()), make([]float32, c.Filters*c.Cols()), 2, 0)
}

func TestWorkspaceStaysInItsBound(t *testing.T) {
	for _, c := range []Convolution{
		layer(Shape{4, 4, 128}, 128, 3, 1, 1, true),
		layer(Shape{4, 4, 192}, 64, 3, 2, 1, false),
		layer(Shape{6, 6, 32}, 64, 11, 4, 5, false),
		layer(Shape{32, 32, 3}, 6, 5, 1, 0, true),
	} {
		const count = 3
		c.Mixed = c.Bias
		x, y, w := make([]float32, count*c.In.Len()), make([]float32, count*c.Out().Len()), make([]float32, c.Filters*c.Cols())
		for name, e := range engines(t) {
			e.Convolve(c, y, x, w, count, 0)
			e.ConvolveBackward(c, x, y, w, count, 0)
			e.WeightGradient(c, w, x, y, count)
			floats := cap(e.partials.others)
			for i := range e.workers {
				floats += cap(e.workers[i].floats) + cap(e.workers[i].words[0]) + cap(e.workers[i].words[1])
			}
			if bound := c.WorkspaceBytes(len(e.workers)); 4*int64(floats) > bound {
				t.Errorf("%s, %+v: took %d bytes, but promised %d", name, c, 4*floats, bound)
			}
		}
	}
}
