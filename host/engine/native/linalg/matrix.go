package linalg

import (
	"math"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// corner returns m without its first i rows and columns.
func corner(m kernel.Matrix, i int) kernel.Matrix {
	return m.Block(i, i, m.Rows-i, m.Cols-i)
}

// clearOutside zeroes all of m but its leading rows × cols block.
func clearOutside(m kernel.Matrix, rows, cols int) {
	for i := range rows {
		clear(m.Row(i)[cols:])
	}
	for i := rows; i < m.Rows; i++ {
		clear(m.Row(i))
	}
}

// setIdentity puts ones on m's diagonal and zeros elsewhere.
func setIdentity(m kernel.Matrix) {
	clearOutside(m, 0, 0)
	for i := range min(m.Rows, m.Cols) {
		m.Row(i)[i] = 1
	}
}

// maxAbs returns the largest magnitude in m, or NaN if m holds one.
func maxAbs(m kernel.Matrix) float64 {
	largest := 0.0
	for i := range m.Rows {
		largest = max(largest, kernel.MaxAbs(m.Row(i)))
	}
	return largest
}

// normalizer returns the power of two that brings a magnitude nearest to 1
// while being a normal float32 itself. Scaling by it rounds nothing.
func normalizer(magnitude float64) float32 {
	const maxExponent = 126
	_, exponent := math.Frexp(magnitude)
	return float32(math.Ldexp(1, min(max(-exponent, -maxExponent), maxExponent)))
}

// A mirror copies a lower triangle to both triangles of another matrix.
type mirror struct {
	tasks    tasks[mirror]
	dst, src kernel.Matrix
}

const mirrorRows = 64

func (m *mirror) copy(pool *kernel.Pool, dst, src kernel.Matrix) {
	m.dst, m.src = dst, src
	m.tasks.run(threadsFor(pool, src.Rows), pieces(src.Rows, mirrorRows), m, (*mirror).copyRows)
	// One of them is the caller's, which the solver must not keep alive.
	m.dst, m.src = kernel.Matrix{}, kernel.Matrix{}
}

func (m *mirror) copyRows(_ *kernel.Pool, piece int) {
	first, count := span(piece, mirrorRows, m.src.Rows)
	below := m.src.Rows - first
	kernel.Copy(m.dst.Block(first, first, count, below), m.src.Block(first, first, below, count).T())
	for i := first; i < first+count; i++ {
		copy(m.dst.Row(i)[:i], m.src.Row(i))
	}
}
