package linalg

import (
	"unsafe"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// A workspace lends out buffers until it is reset. The n-th request after a
// reset gets the n-th buffer again, so factorizations that ask for their large
// matrices first share them. A lent buffer holds whatever its last user left.
type workspace struct {
	singles buffers[float32]
	doubles buffers[float64]
	indices buffers[int]
}

func (w *workspace) reset() {
	w.singles.lent, w.doubles.lent, w.indices.lent = 0, 0, 0
}

func (w *workspace) bytes() int64 {
	return w.singles.bytes() + w.doubles.bytes() + w.indices.bytes()
}

// matrix lends a matrix whose rows are an odd number of cache lines apart, so
// that a column spreads over all of the cache's sets.
func (w *workspace) matrix(rows, cols int) kernel.Matrix {
	stride := padded(cols) | lanes
	return kernel.Matrix{Data: w.singles.take(rows * stride), Rows: rows, Cols: cols, RowStride: stride, ColStride: 1}
}

type buffers[T any] struct {
	all  [][]T
	lent int
}

func (b *buffers[T]) take(n int) []T {
	if b.lent == len(b.all) {
		b.all = append(b.all, nil)
	}
	buffer := &b.all[b.lent]
	b.lent++
	if len(*buffer) < n {
		*buffer = make([]T, n)
	}
	return (*buffer)[:n]
}

func (b *buffers[T]) bytes() int64 {
	var element T
	var total int64
	for _, buffer := range b.all {
		total += int64(len(buffer)) * int64(unsafe.Sizeof(element))
	}
	return total
}
