package conv

import "github.com/optzoo/optzoo/host/kernel"

// Winograd's F(4×4, 3×3) computes a 4×4 tile of outputs from a 6×6 tile d of inputs and a filter g as
//
//	Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A
//
// with 36 multiplications for 144. Summed over the channels, the elementwise product becomes one
// matrix product for each of the 36 entries, here called planes.
const (
	outputTile = 4
	inputTile  = 6
	planeCount = inputTile * inputTile

	// winogradBlock is how many channels, in and out, a worker takes at a time, so that their
	// transformed filters stay in its L2 cache.
	winogradBlock = 64
	// groupTiles is how many tiles go through the transforms and products together.
	// All kernel heights divide it.
	groupTiles = 24
)

// suitsWinograd reports whether the layer fills whole vectors, and enough of its tiles to gain.
func (c Convolution) suitsWinograd(lanes int) bool {
	out := c.Out()
	return c.Size == 3 && c.Stride == 1 && c.In.Channels%lanes == 0 && c.Filters%lanes == 0 &&
		min(out.Height, out.Width, c.In.Height, c.In.Width) >= 3
}

// transform multiplies each channel of some tiles by a fixed matrix on both sides. A spread goes from
// tiles of an image to planes, laid out [plane][tile][channel], and a collect goes back.
type transform struct {
	image                *float32
	rowStride, colStride int
	tiles                []tile
	planes               *float32
	planeStride          int
	channels             int    // a whole number of vectors
	finish               finish // of a collect
}

// tile locates a square of pixels. Those outside the image read as zero, and are not written.
type tile struct {
	offset int    // of the top left pixel
	inside uint64 // a bit for each pixel, row after row
}

// planes is a stack of matrices in the transformed domain.
type planes struct {
	data   []float32
	stride int
}

// planesSize returns the memory for planes of n values each. The extra cache line keeps the
// planes, which a transform visits in turn, out of each other's cache sets.
func planesSize(n int) int { return planeCount * (roundUp(n, 2*cacheLine) + cacheLine) }

func carvePlanes(memory *[]float32, n int) planes {
	return planes{carve(memory, planesSize(n)), planesSize(n) / planeCount}
}

func (p planes) at(plane, offset int) *float32 { return &p.data[plane*p.stride+offset] }

// tiling covers a batch of images with tiles that start every outputTile pixels.
type tiling struct {
	image      []float32
	shape      Shape
	channels   span
	size, pad  int
	down, over int // tiles in an image
}

// newTiling returns the tiles of the given size that belong to the 4×4 tiles of an image of shape grid.
func newTiling(image []float32, shape Shape, channels span, size, pad int, grid Shape) tiling {
	return tiling{image, shape, channels, size, pad, ceilDiv(grid.Height, outputTile), ceilDiv(grid.Width, outputTile)}
}

// of returns the tiles of some images.
func (t *tiling) of(images span) span {
	return span{images.from * t.down * t.over, images.to * t.down * t.over}
}

// aim sets the worker's transform to go between some of the tiles and the planes.
func (t *tiling) aim(s *scratch, tiles span, p planes) *transform {
	list := grow(&s.tiles, tiles.len())
	image, y, x := tiles.from/(t.down*t.over), tiles.from/t.over%t.down, tiles.from%t.over
	for i := 0; i < len(list); x = 0 {
		top := y*outputTile - t.pad
		rows := inside(top, t.size, t.shape.Height)
		var rowBits uint64
		for row := rows.from; row < rows.to; row++ {
			rowBits |= 1 << (row * t.size)
		}
		for ; x < t.over && i < len(list); x, i = x+1, i+1 {
			left := x*outputTile - t.pad
			cols := inside(left, t.size, t.shape.Width)
			list[i].offset = ((image*t.shape.Height+top)*t.shape.Width + left) * t.shape.Channels
			list[i].inside = rowBits * (1<<cols.to - 1<<cols.from)
		}
		if y++; y == t.down {
			image, y = image+1, 0
		}
	}
	s.transform = transform{
		image: &t.image[t.channels.from], rowStride: t.shape.Width * t.shape.Channels, colStride: t.shape.Channels,
		tiles: list, planes: &p.data[0], planeStride: p.stride, channels: t.channels.len(),
	}
	return &s.transform
}

// beyond returns the part of the images that the tiles in next are the first to touch, roughly.
func (t *tiling) beyond(next span) []float32 {
	if t.channels.len() < t.shape.Channels {
		return nil // too scattered to prefetch, and these layers are bound by arithmetic
	}
	offset := func(tile int) int {
		image, y, x := tile/(t.down*t.over), tile/t.over%t.down, tile%t.over
		if x > 0 {
			y++
		}
		row := 0
		if y > 0 {
			row = min(max(y*outputTile+t.size-outputTile-t.pad, 0), t.shape.Height)
		}
		return min((image*t.shape.Height+row)*t.shape.Width*t.shape.Channels, len(t.image))
	}
	return t.image[offset(next.from):offset(next.to)]
}

// aimAtFilters sets the worker's transform to go between 3×3 filters, spaced by stride, and the planes.
func aimAtFilters(s *scratch, filters []float32, count, stride, tapStride, channels int, p planes) *transform {
	list := grow(&s.tiles, count)
	for i := range list {
		list[i] = tile{i * stride, 1<<9 - 1}
	}
	s.transform = transform{
		image: &filters[0], rowStride: 3 * tapStride, colStride: tapStride,
		tiles: list, planes: &p.data[0], planeStride: p.stride, channels: channels,
	}
	return &s.transform
}

// multiplyPlanes computes c = a·b in each plane, where b and c are width wide. The products leave the
// memory bus idle, so it meanwhile prefetches what the next transforms will touch.
func (s *scratch) multiplyPlanes(k *kernelSet, rows []row, a, b, c planes, inner, aStep, width int, add bool, ahead [2][]float32) {
	p := &s.product
	p.runs = append(p.runs[:0], run{length: inner})
	p.aStep, p.bStep = aStep, width
	p.finish = finish{bias: &noBias[0], floor: noFloor, add: add}
	for plane := range planeCount {
		for _, x := range ahead {
			k.prefetch(x[len(x)*plane/planeCount : len(x)*(plane+1)/planeCount])
		}
		p.a = a.at(plane, 0)
		for from := 0; from < width; from += k.panel() {
			p.b, p.c, p.width = b.at(plane, from), c.at(plane, from), min(k.panel(), width-from)
			s.multiply(k, rows)
		}
	}
}

// winogradJob computes a sweep by Winograd's algorithm.
type winogradJob struct {
	engine *Engine
	sweep
}

func (j *winogradJob) Do(worker, workers int) {
	split := newSplit(ceilDiv(j.out.Channels, winogradBlock), j.count, workers)
	tasks := split.tasks(worker, workers)
	for task := tasks.from; task < tasks.to; task++ {
		index, _, images := split.task(task)
		outputs := block(index, winogradBlock, j.out.Channels)
		for index := range ceilDiv(j.in.Channels, winogradBlock) {
			j.addBlock(&j.engine.workers[worker], images, block(index, winogradBlock, j.in.Channels), outputs)
		}
	}
}

// addBlock adds the share of some input channels to some output channels.
func (j *winogradJob) addBlock(s *scratch, images, inputs, outputs span) {
	k, in, out := j.engine.kernels, inputs.len(), outputs.len()
	memory := aligned(&s.floats, winogradBlock+9*in*out+planesSize(in*out)+planesSize(groupTiles*in)+planesSize(groupTiles*out))
	finish := j.finish(carve(&memory, winogradBlock), inputs, outputs, 1)
	u, v, m := carvePlanes(&memory, in*out), carvePlanes(&memory, groupTiles*in), carvePlanes(&memory, groupTiles*out)

	for tap := range 9 {
		kernel.Copy(kernel.Dense(memory[tap*in*out:], in, out), j.tap(tap/3, tap%3).Block(inputs.from, outputs.from, in, out))
	}
	k.spreadFilter(aimAtFilters(s, memory, in, out, in*out, out, u))

	pad := j.layer.Pad
	if j.backward {
		pad = 2 - pad
	}
	src := newTiling(j.src, j.in, inputs, inputTile, pad, j.out)
	dst := newTiling(j.dst, j.out, outputs, outputTile, 0, j.out)
	rows := evenRows(grow(&s.rows, groupTiles), groupTiles, in, out)
	all := dst.of(images)
	for first := all.from; first < all.to; first += groupTiles {
		tiles := span{first, min(first+groupTiles, all.to)}
		next := span{tiles.to, min(tiles.to+groupTiles, all.to)}
		k.spreadInput(src.aim(s, tiles, v))
		s.multiplyPlanes(k, rows[:tiles.len()], v, u, m, in, 1, out, false, [2][]float32{src.beyond(next), dst.beyond(tiles)})
		collect := dst.aim(s, tiles, m)
		collect.finish = finish
		k.collectOutput(collect)
	}
}

// winogradGradientJob computes a weight gradient as Gᵀ [Σ (A dy Aᵀ) ⊙ (Bᵀ d B)] G, summed over the tiles.
type winogradGradientJob struct{ gradient }

func (j *winogradGradientJob) Do(worker, workers int) {
	c := &j.layer
	inputBlocks := ceilDiv(c.In.Channels, winogradBlock)
	tasks := j.split.tasks(worker, workers)
	for task := tasks.from; task < tasks.to; task++ {
		index, part, images := j.split.task(task)
		inputs, filters := block(index%inputBlocks, winogradBlock, c.In.Channels), block(index/inputBlocks, winogradBlock, c.Filters)
		j.sumBlock(&j.engine.workers[worker], j.engine.partials.part(part), images, inputs, filters)
	}
}

// sumBlock writes the gradient of the weights between some input channels and some filters.
func (j *winogradGradientJob) sumBlock(s *scratch, dw []float32, images, inputs, filters span) {
	c, k, in, out := &j.layer, j.engine.kernels, inputs.len(), filters.len()
	memory := aligned(&s.floats, planesSize(in*out)+planesSize(gradientTiles*in)+planesSize(gradientTiles*out))
	du, v, dm := carvePlanes(&memory, in*out), carvePlanes(&memory, gradientTiles*in), carvePlanes(&memory, gradientTiles*out)

	x := newTiling(j.x, c.In, inputs, inputTile, c.Pad, j.out)
	dy := newTiling(j.dy, j.out, filters, outputTile, 0, j.out)
	rows := evenRows(grow(&s.rows, out), out, 1, in)
	all := dy.of(images)
	for first := all.from; first < all.to; first += gradientTiles {
		tiles := span{first, min(first+gradientTiles, all.to)}
		next := span{tiles.to, min(tiles.to+gradientTiles, all.to)}
		k.spreadInput(x.aim(s, tiles, v))
		k.spreadSignal(dy.aim(s, tiles, dm))
		s.multiplyPlanes(k, rows, dm, v, du, tiles.len(), out, in, first > all.from, [2][]float32{x.beyond(next), dy.beyond(next)})
	}
	collect := aimAtFilters(s, dw[filters.from*c.Cols()+inputs.from:], out, c.Cols(), c.In.Channels, in, du)
	collect.finish = finish{bias: &noBias[0], floor: noFloor}
	k.collectFilter(collect)
}

const gradientTiles = 32
