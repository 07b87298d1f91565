package torch

import (
	"cmp"
	"slices"

	"github.com/optzoo/optzoo/host/engine"
)

// Tensors start at multiples of 256 bytes, as a GPU's fastest kernels want.
const alignment = 64

// memory is the stack of tensors, at the same places in the shared memory and on the device.
type memory struct {
	shared    []float32
	top, peak int
	// onHost says that passes take the host's memory too.
	onHost bool
	// The shared memory has the true content of what is mapped, until the next list.
	mapped, lent []tensor
}

func (e *remote) Allocate(rows, cols int, stored bool) tensor {
	words := (rows*cols + alignment - 1) / alignment * alignment
	e.require(4 * int64(words))
	t := tensor{Offset: e.top, Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
	t.Rounded = stored && e.Problem.Task.Precision.RoundsStored()
	e.top += words
	e.peak = max(e.peak, e.top)
	e.link.frame.Floats = e.peak
	return t
}

func (e *remote) Top() int { return e.top }

func (e *remote) Release(mark int) {
	e.top = mark
	e.lent = slices.DeleteFunc(e.lent, func(t tensor) bool { return t.Offset >= mark })
	e.releaseHeld(mark)
	e.chain.Release(mark)
}

func (e *remote) Used() (shared, private int64) { return 4 * int64(e.peak), e.mostPassBytes }

func (e *remote) Require(bytes int64) {
	if e.onHost {
		bytes += e.BytesPass(0, len(e.stageBytes))
	}
	e.require(bytes + 4*int64(e.Layout().Size))
}

func (e *remote) require(bytes int64) {
	needed := 4*int64(e.top) + bytes
	if e.onHost {
		needed += e.passBytes
	}
	if limit := 4 * int64(len(e.shared)); needed > limit {
		engine.Abandon(&engine.Shortage{Needed: needed, Limit: limit})
	}
}

// Load fetches the parts of t that are not mapped.
func (e *remote) Load(t tensor) []float32 {
	if t.Rows == 0 {
		return nil
	}
	if e.touchesHeld(t) {
		e.link.fail(errHeld)
	}
	from := t.Offset
	for _, held := range e.mapped {
		e.download(from, min(held.Offset, t.End()))
		from = max(from, held.End())
	}
	e.download(from, t.End())
	return e.shared[t.Offset:t.End():t.End()]
}

func (e *remote) download(from, to int) {
	if from < to {
		e.send("download", from, to)
		e.fetch(Bytes(e.shared[from:to]))
	}
}

func (e *remote) Map(t tensor) []float32 {
	floats := e.Load(t)
	if !slices.Contains(e.mapped, t) {
		i, _ := slices.BinarySearchFunc(e.mapped, t, func(a, b tensor) int { return cmp.Compare(a.Offset, b.Offset) })
		e.mapped = slices.Insert(e.mapped, i, t)
	}
	return floats
}

func (e *remote) Lend(t tensor) {
	if e.Map(t); !slices.Contains(e.lent, t) {
		e.lent = append(e.lent, t)
	}
}

func (e *remote) uploadMapped() {
	done := 0
	for _, t := range e.mapped {
		if from := max(done, t.Offset); from < t.End() {
			e.send("upload", from, t.End())
			e.link.Attach(Bytes(e.shared[from:t.End()]))
			done = t.End()
		}
	}
	e.wrote(e.mapped...)
	e.mapped = e.mapped[:0]
}

// wrote rounds the tensors that are stored in 16 bits.
func (e *remote) wrote(tensors ...tensor) {
	for _, t := range tensors {
		if t.Rounded {
			e.send("round", place(t))
		}
	}
}
