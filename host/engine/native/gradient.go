package native

import (
	"slices"

	"github.com/optzoo/optzoo/host/engine/fuse"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/nn"
)

// maxPrefetched is more operands than a band's products have time to prefetch.
const maxPrefetched = 6

// gradientHead is a chain's first command when that is a gradient with deferred layers. A few of a layer's
// rows are multiplied out, and go through the other commands while they are in cache. The products leave
// the memory bus idle, so they prefetch those commands' operands, and the update hardly waits for memory.
type gradientHead struct {
	*tiledChain
	gradient tensor
	layers   []nn.DeferredGradient // last first
	operands []int                 // where the other tensors of the gradient's length begin
	bands    []kernel.Pieces       // of each layer's rows
	// A gradient that is released before the chain runs never goes to memory: each worker reuses a buffer for one band.
	buffers [][]float32
}

// beginWith makes an empty chain start with a gradient, if any of that is deferred.
func (c *tiledChain) beginWith(gradient tensor, layers []nn.DeferredGradient) {
	if len(layers) == 0 {
		return
	}
	// A command with no operation holds the gradient's place, so that the chain accepts only what suits it.
	c.Add(withLongRows(fuse.Command{Dst: gradient}))
	c.head.gradient, c.head.layers = gradient, layers
	for _, layer := range layers {
		size := lineWords + kernel.DeferredRows*layer.Result().Cols
		for worker, buffer := range c.head.buffers {
			if len(buffer) < size {
				c.head.buffers[worker] = kernel.Allocate(size)
			}
		}
	}
}

// release ends a chain whose gradient it frees, since the next command may be of another tensor in its place.
func (c *tiledChain) release(mark int) {
	c.Release(mark)
	if len(c.head.layers) > 0 && c.head.gradient.Offset >= mark {
		c.Flush()
	}
}

func (h *gradientHead) run() {
	h.operands = h.operands[:0]
	for i := range h.running {
		for _, x := range h.running[i].Inputs() {
			h.note(x)
		}
		h.note(h.running[i].Dst)
	}
	h.bands = slices.Grow(h.bands[:0], len(h.layers))[:len(h.layers)]
	for i, layer := range h.layers {
		h.bands[i].Assign((layer.Result().Rows+kernel.DeferredRows-1)/kernel.DeferredRows, h.pool.Threads())
	}
	h.pool.Run(h)
	h.layers = nil
}

func (h *gradientHead) note(t tensor) {
	isNew := t.Offset != h.gradient.Offset && !slices.Contains(h.operands, t.Offset)
	if isNew && t.ColStride == 1 && len(h.operands) < maxPrefetched {
		h.operands = append(h.operands, t.Offset)
	}
}

// Do runs a share of what lies between the layers, and then of their bands. A worker begins with the rows
// that it reads in the forward pass, so that they and their state stay in its core's caches from step to step.
func (h *gradientHead) Do(worker, workers int) {
	end := h.gradient.Size()
	for _, layer := range h.layers {
		c := layer.Result()
		h.runShare(layer.Offset+c.Rows*c.Cols, end, worker, workers)
		end = layer.Offset
	}
	h.runShare(0, end, worker, workers)

	for i, layer := range h.layers {
		for from, to := h.bands[i].Take(worker); from < to; from, to = h.bands[i].Take(worker) {
			for band := from; band < to; band++ {
				h.runBand(layer, band*kernel.DeferredRows, worker)
			}
		}
	}
}

func (h *gradientHead) runBand(layer nn.DeferredGradient, row, worker int) {
	c := layer.Result()
	band := c.Block(row, 0, min(kernel.DeferredRows, c.Rows-row), c.Cols)
	from, size := layer.Offset+row*c.Cols, band.Rows*band.Cols
	if h.running[0].Released {
		band.Data = h.buffers[worker][from%lineWords:]
	}
	upcoming := make([][]float32, 0, maxPrefetched)
	for _, offset := range h.operands {
		upcoming = append(upcoming, h.arena[offset+from:][:size])
	}
	h.pool.Worker(worker).FinishRows(layer.DeferredOuter, row, band, upcoming)
	h.runRange(from, band.Data[:size], worker)
}

func (h *gradientHead) runShare(from, to, worker, workers int) {
	first, end := kernel.Share(to-from, worker, workers)
	h.runRange(from+first, h.arena[h.gradient.Offset+from:][first:end], worker)
}

// runRange takes the gradient's elements from some index on through the other commands, in tiles that begin at cache lines.
func (h *gradientHead) runRange(from int, gradient []float32, worker int) {
	for len(gradient) > 0 {
		length := min(cachedTileFloats-from%lineWords, len(gradient))
		at := tile{col: from, length: length, ofGradient: gradient[:length]}
		h.runTile(h.running[1:], &at, worker)
		from, gradient = from+length, gradient[length:]
	}
}
