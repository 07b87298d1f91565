package native

import (
	"slices"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/fuse"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

const lineWords = 16 // tensors start on a cache line

// memory is a stack in the arena, so a steady step uses the same addresses each time.
type memory struct {
	top, peak int
	mapped    []tensor // the 16-bit tensors that may have been written since the last list
}

func (e *cpu) Allocate(rows, cols int, stored bool) tensor {
	words := (rows*cols + lineWords - 1) / lineWords * lineWords
	e.require(4 * int64(words))
	t := tensor{Offset: e.top, Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
	t.Rounded = stored && e.program.Precision.RoundsStored()
	e.top += words
	e.peak = max(e.peak, e.top)
	e.queue.allocate(t.Offset, e.top)
	return t
}

func (e *cpu) Top() int {
	e.queue.beginScope()
	return e.top
}

func (e *cpu) Release(mark int) {
	e.top = mark
	e.queue.release(mark)
	e.chain.release(mark)
}

func (e *cpu) Used() (shared, private int64) {
	return 4 * int64(e.peak), e.passBytes + e.solver.Bytes()
}

func (e *cpu) Require(bytes int64) {
	pass, gradient := e.program.PassBytes(0, len(e.program.Stages), e.batchRows), 4*int64(e.program.Size)
	e.require(bytes + pass + gradient)
}

func (e *cpu) require(bytes int64) {
	needed := 4*int64(e.top) + e.passBytes + e.solver.Bytes() + bytes
	if limit := 4 * int64(len(e.Arena)); needed > limit {
		engine.Abandon(&engine.Shortage{Needed: needed, Limit: limit})
	}
}

// Load gives nil for an operand that was left out.
func (e *cpu) Load(t tensor) []float32 {
	if t.Rows == 0 {
		return nil
	}
	e.Wait()
	return e.chain.floats(t)
}

func (e *cpu) Map(t tensor) []float32 {
	if t.Rounded && !slices.Contains(e.mapped, t) {
		e.mapped = append(e.mapped, t)
	}
	return e.Load(t)
}

func (e *cpu) Lend(t tensor) { e.Map(t) }

// matrix is Load for a kernel.
func (e *cpu) matrix(t tensor) kernel.Matrix {
	e.Wait()
	return e.chain.matrix(t)
}

func (e *cpu) copy(dst, src tensor) {
	e.submit(&command{kind: copyCommand, Command: fuse.Command{Dst: dst, In: [3]tensor{src}}})
}

// copyOf returns a contiguous copy of t, which lasts until the next Release.
func (e *cpu) copyOf(t tensor) tensor {
	duplicate := e.Allocate(t.Rows, t.Cols, false)
	e.copy(duplicate, t)
	return duplicate
}

func (e *cpu) compact(t tensor) tensor {
	if t.Contiguous() {
		return t
	}
	return e.copyOf(t)
}

// rowMajor returns t, or a copy if a kernel could not write its rows directly.
// If it is written, store completes the job.
func (e *cpu) rowMajor(t tensor) tensor {
	if t.ColStride == 1 {
		return t
	}
	return e.copyOf(t)
}

func (e *cpu) store(dst, written tensor) {
	if written != dst {
		e.copy(dst, written)
	}
	e.wrote(dst)
}
