package native

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/fuse"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

const (
	tileFloats = 512 // as far as the kernels prefetch, while a tile of each operand stays in the first-level cache
	// cachedTileFloats repays its calls better, where the operands have been prefetched already. Adam's four fill 24 KiB.
	cachedTileFloats = 3 * tileFloats
)

// tiledChain runs a chain of elementwise commands: all of them on one tile, before it moves to the next.
type tiledChain struct {
	fuse.Chain
	addresses
	pool      *kernel.Pool
	precision model.Precision
	running   []fuse.Command
	head      *gradientHead
	staging   [][4][cachedTileFloats]float32 // for each worker, tiles of the operands that have gaps
}

func newChain(config engine.Config, pool *kernel.Pool) *tiledChain {
	c := &tiledChain{
		pool:      pool,
		addresses: addresses{arena: config.Arena, privateFrom: nothingPrivate},
		precision: config.Problem.Model.Precision,
		staging:   make([][4][cachedTileFloats]float32, pool.Threads()),
	}
	c.Chain = fuse.NewChain(c.run)
	c.head = &gradientHead{tiledChain: c, buffers: make([][]float32, pool.Threads())}
	return c
}

// withLongRows reshapes a command's tensors alike, so that their rows are as long as they can be.
func withLongRows(c fuse.Command) fuse.Command {
	flat := c.Dst.Contiguous()
	for _, x := range c.Inputs() {
		flat = flat && (x.Contiguous() || x.End() == x.Offset+1)
	}

	var reshape func(tensor) tensor
	switch {
	case flat:
		reshape = asRow
	case c.Dst.Cols == 1 || (c.Dst.Rows > 1 && c.Dst.RowStride < c.Dst.ColStride):
		reshape = tensor.Transposed
	default:
		return c
	}
	c.Dst = reshape(c.Dst)
	for i, x := range c.Inputs() {
		c.In[i] = reshape(x)
	}
	return c
}

// asRow flattens a tensor that is contiguous, or is one element repeated.
func asRow(t tensor) tensor {
	return tensor{Offset: t.Offset, Rows: 1, Cols: t.Size(), ColStride: min(t.End()-t.Offset-1, 1), Rounded: t.Rounded}
}

func (c *tiledChain) run(commands []fuse.Command) {
	c.running = commands
	if len(c.head.layers) > 0 {
		c.head.run()
	} else {
		c.pool.RunSized(c, commands[0].Dst.Size()*kernel.ElementCost)
	}
}

// Do runs a worker's share of the tiles.
func (c *tiledChain) Do(worker, workers int) {
	rows, cols := c.running[0].Dst.Rows, c.running[0].Dst.Cols
	tilesPerRow := (cols + tileFloats - 1) / tileFloats
	from, to := kernel.Share(rows*tilesPerRow, worker, workers)
	for index := from; index < to; index++ {
		at := tile{row: index / tilesPerRow, col: index % tilesPerRow * tileFloats}
		at.length = min(tileFloats, cols-at.col)
		c.runTile(c.running, &at, worker)
	}
}

// tile is a piece of one row.
type tile struct {
	row, col, length int
	ofGradient       []float32 // that piece of the gradient, if one heads the chain
}

func (at *tile) in(t *tensor) int { return t.Offset + at.row*t.RowStride + at.col*t.ColStride }

func (c *tiledChain) runTile(commands []fuse.Command, at *tile, worker int) {
	for i := range commands {
		c.runCommand(&commands[i], at, &c.staging[worker])
	}
}

func (c *tiledChain) runCommand(command *fuse.Command, at *tile, staging *[4][cachedTileFloats]float32) {
	var in [3][]float32
	for i := range command.Inputs() {
		in[i] = c.gather(&command.In[i], at, &staging[i])
	}
	dst := &command.Dst
	z := c.gather(dst, at, &staging[3])
	formulas[command.Op](z, in[0], in[1], in[2], float32(command.Numbers[0].Constant), float32(command.Numbers[1].Constant))
	if dst.Rounded {
		kernel.Round(c.precision, z)
	}
	if dst.ColStride != 1 {
		floats := c.from(at.in(dst))
		for i, x := range z {
			floats[i*dst.ColStride] = x
		}
	}
}

// gather returns a tile of t without gaps: in place if it has none.
func (c *tiledChain) gather(t *tensor, at *tile, staging *[cachedTileFloats]float32) []float32 {
	if at.ofGradient != nil && t.Offset == c.head.gradient.Offset {
		return at.ofGradient
	}
	floats := c.from(at.in(t))
	switch t.ColStride {
	case 1:
		return floats[:at.length]
	case 0:
		kernel.Fill(staging[:at.length], floats[0])
	default:
		for i := range at.length {
			staging[i] = floats[i*t.ColStride]
		}
	}
	return staging[:at.length]
}
