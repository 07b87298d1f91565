package conv

import "github.com/optzoo/optzoo/host/engine/native/kernel"

// Winograd's F(4×4, 3×3) computes a 4×4 tile of outputs from a 6×6 tile d of inputs and a filter g as
//
//	Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A
//
// with 36 multiplications for 144. Summed over the channels, the elementwise product becomes one
// matrix product for each of the 36 entries, here called planes. Those products are float32 under mixed
// precision too: the transforms would magnify the errors of bfloat16, and they save more than it would.
const (
	outputTile = 4
	inputTile  = 6
	planeCount = inputTile * inputTile

	// winogradBlock is the most channels, in and out, that a worker takes at a time. Smaller blocks
	// repeat the transforms more often, and the transformed filters of larger ones leave the caches.
	winogradBlock = 128
)

// winogradChannels returns the index-th block of so many channels.
func winogradChannels(index, channels int) span {
	return block(index, evenSize(channels, winogradBlock, cacheLine), channels)
}

// groupTiles returns how many tiles go through the transforms and products together, a multiple of all
// kernel heights. Few keep their planes in the L2 cache, beside the filters. More repay the calls
// when the channels are few, and the trips to memory when the filters don't fit anyway.
func groupTiles(in, out int) int {
	if in*out <= 16*16 || in*out > 64*64 {
		return 48
	}
	return 24
}

// winogradFloats returns a worker's memory for a block of channels: the bias, the filters before and
// after their transform, and the planes of a group of tiles.
func winogradFloats(in, out int) int {
	group := groupTiles(in, out)
	return winogradBlock + 9*in*out + planesSize(in*out) + planesSize(group*in) + planesSize(group*out)
}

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
	round                bool   // a spread rounds what it reads to bfloat16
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

func takePlanes(memory *[]float32, n int) planes {
	return planes{takeFloats(memory, planesSize(n)), planesSize(n) / planeCount}
}

// tiling covers a batch of images with tiles that start every outputTile pixels.
type tiling struct {
	image     []float32
	shape     Shape
	channels  span
	size, pad int
	round     bool
	perRow    int    // tiles in a row
	tiles     []tile // of the first image
}

// tilesOf returns how many 4×4 tiles cover an image.
func tilesOf(image Shape) int {
	return ceilDiv(image.Height, outputTile) * ceilDiv(image.Width, outputTile)
}

// cover lists the tiles that belong to the 4×4 tiles of an image of shape grid.
func (t *tiling) cover(buffer *[]tile, grid Shape) {
	t.perRow = ceilDiv(grid.Width, outputTile)
	t.tiles = grow(buffer, tilesOf(grid))
	for i := range t.tiles {
		top, left := i/t.perRow*outputTile-t.pad, i%t.perRow*outputTile-t.pad
		rows, cols := inside(top, t.size, t.shape.Height), inside(left, t.size, t.shape.Width)
		t.tiles[i] = tile{offset: (top*t.shape.Width + left) * t.shape.Channels}
		for row := rows.from; row < rows.to; row++ {
			t.tiles[i].inside |= (1<<cols.to - 1<<cols.from) << (row * t.size)
		}
	}
}

// of returns the tiles of some images.
func (t *tiling) of(images span) span {
	return span{images.from * len(t.tiles), images.to * len(t.tiles)}
}

// tileTransform sets the worker's transform to go between some of the tiles and the planes.
func (t *tiling) tileTransform(s *scratch, tiles span, p planes) *transform {
	list := grow(&s.tiles, tiles.len())
	start, next := tiles.from/len(t.tiles)*t.shape.Len(), tiles.from%len(t.tiles)
	for i := range list {
		list[i] = tile{start + t.tiles[next].offset, t.tiles[next].inside}
		if next++; next == len(t.tiles) {
			start, next = start+t.shape.Len(), 0
		}
	}
	s.transform = transform{
		image: &t.image[t.channels.from], rowStride: t.shape.Width * t.shape.Channels, colStride: t.shape.Channels,
		tiles: list, planes: &p.data[0], planeStride: p.stride, channels: t.channels.len(), round: t.round,
	}
	return &s.transform
}

// firstTouchedBy returns the part of the images that the tiles in next are the first to touch, roughly.
func (t *tiling) firstTouchedBy(next span) []float32 {
	if t.channels.len() < t.shape.Channels {
		return nil // too scattered to prefetch, and these layers are bound by arithmetic
	}
	offset := func(tile int) int {
		row := 0
		if begun := ceilDiv(tile%len(t.tiles), t.perRow); begun > 0 {
			row = min(max((begun-1)*outputTile+t.size-t.pad, 0), t.shape.Height)
		}
		return (tile/len(t.tiles)*t.shape.Height + row) * t.shape.Width * t.shape.Channels
	}
	return t.image[offset(next.from):offset(next.to)]
}

// filterTransform sets the worker's transform to go between 3×3 filters, spaced by stride, and the planes.
func filterTransform(s *scratch, filters []float32, count, stride, tapStride, channels int, p planes) *transform {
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

// planeProduct is c = a·b in each plane, or c += a·b. The rows of b and c are dense.
// It sums like a product, but needs no tables, whose upkeep would show when the channels are few.
type planeProduct struct {
	a, b, c        planes
	rows           int // an even number
	inner          int
	width          int // a whole number of vectors
	aStride, aStep int // between the rows of a, and along them
	add            bool
	ahead          streams
}

// multiplyPlanes computes s.planes, and meanwhile prefetches what the next transforms will touch.
func (s *scratch) multiplyPlanes(k *kernelSet, first, second []float32) {
	p, panel := &s.planes, min(s.planes.width, k.widest())
	p.ahead.prefetch(first, second, planeCount*ceilDiv(p.width, panel)*k.passes(p.rows, panel))
	k.multiplyPlanes(p)
}

// winogradJob computes a sweep by Winograd's algorithm.
type winogradJob struct {
	engine *Engine
	sweep
	// piece is the number of tiles in each of the engine's pieces. It is 0 if the channels make several
	// blocks: a worker that took over tiles would have to transform their filters again.
	piece int
}

func (j *winogradJob) plan(e *Engine, s sweep) {
	*j = winogradJob{engine: e, sweep: s}
	if max(s.in.Channels, s.out.Channels) <= winogradBlock {
		tiles := s.count * tilesOf(s.out)
		j.piece = max(1, min(groupTiles(s.in.Channels, s.out.Channels), ceilDiv(tiles, len(e.workers))))
		e.pieces.Assign(ceilDiv(tiles, j.piece), len(e.workers))
	}
}

func (j *winogradJob) Do(worker, workers int) {
	s := &j.engine.workers[worker]
	if j.piece > 0 {
		b, end := j.prepare(s, span{0, j.in.Channels}, span{0, j.out.Channels}), j.count*tilesOf(j.out)
		for pieces := range j.engine.piecesOf(worker) {
			b.add(s, j.engine.kernels, span{pieces.from * j.piece, min(pieces.to*j.piece, end)}, end)
		}
		return
	}
	split := newSplit(ceilDiv(j.out.Channels, winogradBlock), j.count, workers)
	tasks := split.tasks(worker, workers)
	for task := tasks.from; task < tasks.to; task++ {
		index, _, images := split.task(task)
		outputs := winogradChannels(index, j.out.Channels)
		for index := range ceilDiv(j.in.Channels, winogradBlock) {
			b := j.prepare(s, winogradChannels(index, j.in.Channels), outputs)
			tiles := b.dst.of(images)
			b.add(s, j.engine.kernels, tiles, tiles.to)
		}
	}
}

// channelBlock is what a worker needs to add the share of some input channels to some output channels.
type channelBlock struct {
	src, dst tiling
	group    int
	finish   finish
}

// prepare transforms a block's filters, and sets the worker's planes to multiply by them.
func (j *winogradJob) prepare(s *scratch, inputs, outputs span) channelBlock {
	k, in, out := j.engine.kernels, inputs.len(), outputs.len()
	memory, group := aligned(&s.floats, winogradFloats(in, out)), groupTiles(in, out)
	finish := j.finish(takeFloats(&memory, winogradBlock), inputs, outputs, 1)
	u, v, m := takePlanes(&memory, in*out), takePlanes(&memory, group*in), takePlanes(&memory, group*out)

	for tap := range 9 {
		kernel.Copy(kernel.Dense(memory[tap*in*out:], in, out), j.tap(tap/3, tap%3).Block(inputs.from, outputs.from, in, out))
	}
	filters := filterTransform(s, memory, in, out, in*out, out, u)
	filters.round = j.layer.Mixed
	k.spreadFilter(filters)

	pad := j.layer.Pad
	if j.backward {
		pad = 2 - pad
	}
	src := tiling{image: j.src, shape: j.in, channels: inputs, size: inputTile, pad: pad, round: j.layer.Mixed}
	dst := tiling{image: j.dst, shape: j.out, channels: outputs, size: outputTile}
	src.cover(&s.inputTiles, j.out)
	dst.cover(&s.outputTiles, j.out)
	s.planes = planeProduct{a: v, b: u, c: m, inner: in, width: out, aStride: in, aStep: 1}
	return channelBlock{src, dst, group, finish}
}

// add computes some tiles, and prefetches those that follow, up to end.
func (b *channelBlock) add(s *scratch, k *kernelSet, all span, end int) {
	product, group := &s.planes, b.group
	for first := all.from; first < all.to; first += group {
		tiles := span{first, min(first+group, all.to)}
		k.spreadInput(b.src.tileTransform(s, tiles, product.a))
		product.rows = roundUp(tiles.len(), 2) // groups are even, so a spare row has room
		s.multiplyPlanes(k, b.src.firstTouchedBy(tiles.after(group, end)), b.dst.firstTouchedBy(tiles))
		collect := b.dst.tileTransform(s, tiles, product.c)
		collect.finish = b.finish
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
		inputs, filters := winogradChannels(index%inputBlocks, c.In.Channels), winogradChannels(index/inputBlocks, c.Filters)
		j.sumBlock(&j.engine.workers[worker], j.engine.partials.part(part), images, inputs, filters)
	}
}

// sumBlock writes the gradient of the weights between some input channels and some filters.
func (j *winogradGradientJob) sumBlock(s *scratch, dw []float32, images, inputs, filters span) {
	c, k, in, out := &j.layer, j.engine.kernels, inputs.len(), filters.len()
	memory, group := aligned(&s.floats, winogradFloats(in, out)), groupTiles(in, out)
	du, v, dm := takePlanes(&memory, in*out), takePlanes(&memory, group*in), takePlanes(&memory, group*out)

	x := tiling{image: j.x, shape: c.In, channels: inputs, size: inputTile, pad: c.Pad, round: c.Mixed}
	dy := tiling{image: j.dy, shape: j.out, channels: filters, size: outputTile, round: c.Mixed}
	x.cover(&s.inputTiles, j.out)
	dy.cover(&s.outputTiles, j.out)
	s.planes = planeProduct{a: dm, b: v, c: du, rows: out, width: in, aStride: 1, aStep: out}
	all := dy.of(images)
	for first := all.from; first < all.to; first += group {
		tiles := span{first, min(first+group, all.to)}
		next := tiles.after(group, all.to)
		k.spreadInput(x.tileTransform(s, tiles, v))
		k.spreadSignal(dy.tileTransform(s, tiles, dm))
		s.planes.inner, s.planes.add = tiles.len(), first > all.from
		s.multiplyPlanes(k, x.firstTouchedBy(next), dy.firstTouchedBy(next))
	}
	collect := filterTransform(s, dw[filters.from*c.Cols()+inputs.from:], out, c.Cols(), c.In.Channels, in, du)
	collect.finish = finish{bias: &noBias[0], floor: noFloor}
	k.collectFilter(collect)
}
