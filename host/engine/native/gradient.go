package native

import (
	"slices"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/nn"
)

// maxPrefetched is more operands than a band's products have time to prefetch.
const maxPrefetched = 6

// gradientHead is a chain's first link when that is a gradient with deferred layers. A few of a layer's
// rows are multiplied out, and go through the other links while they are in cache. The products leave
// the memory bus idle, so they prefetch those links' operands, and the update hardly waits for memory.
type gradientHead struct {
	*chain
	layers   []nn.DeferredGradient // last first
	operands []int                 // where the other tensors of the gradient's length begin
	bands    []kernel.Pieces       // of each layer's rows

	// A gradient that is released before the chain runs never goes to memory: each worker reuses a band of its own.
	released bool
	standIns [][]float32

	// The links after the gradient are those of update, and then any of adam.
	update []link
	adam   adamStep
}

// gradientFormula holds the gradient's place among the links, so that the chain accepts only what suits it. It never runs.
var gradientFormula formula

// beginWith makes an empty chain start with a gradient, if any of that is deferred.
func (c *chain) beginWith(gradient tensor, layers []nn.DeferredGradient) {
	if len(layers) == 0 {
		return
	}
	c.add(link{formula: &gradientFormula, dst: gradient})
	c.head.layers = layers
	for _, layer := range layers {
		size := lineWords + kernel.DeferredRows*layer.Result().Cols
		for worker, standIn := range c.head.standIns {
			if len(standIn) < size {
				c.head.standIns[worker] = kernel.Allocate(size)
			}
		}
	}
}

// release notes that the tensors from a place on will not be read again.
func (c *chain) release(from int) {
	if len(c.head.layers) > 0 && c.gradient().Offset >= from {
		c.head.released = true
	}
}

func (c *chain) gradient() *tensor { return &c.links[0].dst }

func (h *gradientHead) run(c *chain) {
	h.chain, h.operands = c, h.operands[:0]
	for i := range c.links {
		l := &c.links[i]
		for _, x := range l.in[:l.tensors] {
			h.note(x)
		}
		h.note(l.dst)
	}
	h.update, h.adam = c.links[1:], adamStep{}
	if h.released {
		h.update, h.adam = cutAdamStep(h.update, h.gradient())
	}
	h.bands = slices.Grow(h.bands[:0], len(h.layers))[:len(h.layers)]
	for i, layer := range h.layers {
		h.bands[i].Deal((layer.Result().Rows+kernel.DeferredRows-1)/kernel.DeferredRows, c.pool.Threads())
	}
	c.pool.Run(h)
	h.layers, h.released = nil, false
}

func (h *gradientHead) note(t tensor) {
	isNew := t.Offset != h.gradient().Offset && !slices.Contains(h.operands, t.Offset)
	if isNew && t.ColStride == 1 && len(h.operands) < maxPrefetched {
		h.operands = append(h.operands, t.Offset)
	}
}

// Do runs a share of what lies between the layers, and then of their bands. A worker begins with the rows
// that it reads in the forward pass, so that they and their state stay in its core's caches from step to step.
func (h *gradientHead) Do(worker, workers int) {
	end := h.gradient().Cols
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
	if h.released {
		band.Data = h.standIns[worker][from%lineWords:]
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
	h.runRange(from+first, h.arena[h.gradient().Offset+from:][first:end], worker)
}

// runRange takes the gradient's elements from some index on through the other links, in tiles that begin at cache lines.
func (h *gradientHead) runRange(from int, gradient []float32, worker int) {
	for len(gradient) > 0 {
		length := min(cachedTileFloats-from%lineWords, len(gradient))
		at := tile{col: from, length: length, ofGradient: gradient[:length]}
		h.runTile(h.update, &at, worker)
		h.adam.run(h.arena, &at)
		from, gradient = from+length, gradient[length:]
	}
}
