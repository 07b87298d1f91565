package native

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

const (
	tileFloats = 512 // as far as the kernels prefetch, while a tile of each operand stays in the first-level cache
	// cachedTileFloats repays its calls better, where the operands have been prefetched already. Adam's four fill 24 KiB.
	cachedTileFloats = 3 * tileFloats
	maxLinks         = 16
)

// link is an elementwise command that is waiting to run.
type link struct {
	*formula
	dst    tensor
	in     [3]tensor
	number [2]float32
}

// chain gathers elementwise commands of one shape, and runs them all on one tile
// before it moves to the next, so that they make one pass over memory. The
// result is that of running them in order.
type chain struct {
	pool      *kernel.Pool
	arena     []float32
	precision model.Precision
	links     []link
	head      *gradientHead
	staging   [][4][cachedTileFloats]float32 // for each worker, tiles of the operands that have gaps
}

func newChain(config Config) chain {
	return chain{
		pool:      config.Pool,
		arena:     config.Arena,
		precision: config.Problem.Model.Precision,
		head:      &gradientHead{standIns: make([][]float32, config.Pool.Threads())},
		links:     make([]link, 0, maxLinks),
		staging:   make([][4][cachedTileFloats]float32, config.Pool.Threads()),
	}
}

func (c *chain) add(next link) {
	next.straighten()
	if !c.accepts(&next) {
		c.run()
	}
	c.links = append(c.links, next)
}

func (c *chain) accepts(next *link) bool {
	for i := range c.links {
		earlier := &c.links[i]
		if earlier.dst.Rows != next.dst.Rows || earlier.dst.Cols != next.dst.Cols ||
			earlier.disturbs(next) || next.disturbs(earlier) {
			return false
		}
	}
	return len(c.links) < maxLinks && !c.head.released // or next may be of another tensor in its place
}

// disturbs reports whether one tile of l writes what another tile of other uses.
func (l *link) disturbs(other *link) bool {
	for _, x := range other.in[:other.tensors] {
		if l.dst.Clashes(x) {
			return true
		}
	}
	return l.dst.Clashes(other.dst)
}

// straighten gives every operand the destination's shape, with rows as long as they can be.
func (l *link) straighten() {
	flat := l.dst.Contiguous()
	for i := range l.tensors {
		x := &l.in[i]
		flat = flat && (x.Size() == 1 || x.Size() == l.dst.Size() && x.Contiguous())
		*x = x.RepeatedToFit(l.dst)
	}

	var reshape func(tensor) tensor
	switch {
	case flat:
		reshape = asRow
	case l.dst.Cols == 1 || (l.dst.Rows > 1 && l.dst.RowStride < l.dst.ColStride):
		reshape = tensor.Transposed
	default:
		return
	}
	l.dst = reshape(l.dst)
	for i := range l.tensors {
		l.in[i] = reshape(l.in[i])
	}
}

// asRow flattens a tensor that is contiguous, or is one element repeated.
func asRow(t tensor) tensor {
	return tensor{Offset: t.Offset, Rows: 1, Cols: t.Size(), ColStride: min(t.End()-t.Offset-1, 1), Rounded: t.Rounded}
}

func (c *chain) run() {
	switch {
	case len(c.links) == 0:
	case len(c.head.layers) > 0:
		c.head.run(c)
	default:
		c.pool.RunSized(c, c.links[0].dst.Size()*kernel.ElementCost)
	}
	c.links = c.links[:0]
}

// Do runs a worker's share of the tiles.
func (c *chain) Do(worker, workers int) {
	rows, cols := c.links[0].dst.Rows, c.links[0].dst.Cols
	tilesPerRow := (cols + tileFloats - 1) / tileFloats
	from, to := kernel.Share(rows*tilesPerRow, worker, workers)
	for index := from; index < to; index++ {
		at := tile{row: index / tilesPerRow, col: index % tilesPerRow * tileFloats}
		at.length = min(tileFloats, cols-at.col)
		c.runTile(c.links, &at, worker)
	}
}

// tile is a piece of one row.
type tile struct {
	row, col, length int
	ofGradient       []float32 // that piece of the gradient, if one heads the chain
}

func (at *tile) in(t *tensor) int { return t.Offset + at.row*t.RowStride + at.col*t.ColStride }

func (c *chain) runTile(links []link, at *tile, worker int) {
	for i := range links {
		c.runLink(&links[i], at, &c.staging[worker])
	}
}

func (c *chain) runLink(l *link, at *tile, staging *[4][cachedTileFloats]float32) {
	var in [3][]float32
	for i := range l.tensors {
		in[i] = c.gather(&l.in[i], at, &staging[i])
	}
	z := c.gather(&l.dst, at, &staging[3])
	l.apply(z, in[0], in[1], in[2], l.number[0], l.number[1])
	if l.dst.Rounded {
		kernel.Round(c.precision, z)
	}
	if l.dst.ColStride != 1 {
		start := at.in(&l.dst)
		for i, x := range z {
			c.arena[start+i*l.dst.ColStride] = x
		}
	}
}

// gather returns a tile of t without gaps: in place if it has none.
func (c *chain) gather(t *tensor, at *tile, staging *[cachedTileFloats]float32) []float32 {
	if at.ofGradient != nil && t.Offset == c.gradient().Offset {
		return at.ofGradient
	}
	start := at.in(t)
	switch t.ColStride {
	case 1:
		return c.arena[start : start+at.length]
	case 0:
		kernel.Fill(staging[:at.length], c.arena[start])
	default:
		for i := range at.length {
			staging[i] = c.arena[start+i*t.ColStride]
		}
	}
	return staging[:at.length]
}
