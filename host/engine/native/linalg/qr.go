package linalg

import (
	"fmt"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// QR sets q to the orthonormal factor of a = Q·R, with the signs that make R's
// diagonal non-negative. Both have the same shape, with no more columns than
// rows. Q is orthonormal whatever the rank of a. QR reports false only if a is
// not finite.
func (s *Solver) QR(q, a kernel.Matrix) bool {
	if a.Rows < a.Cols {
		panic(fmt.Sprintf("linalg: the input is %d×%d, want no more columns than rows", a.Rows, a.Cols))
	}
	mustHaveShape("the orthonormal factor", q, a.Rows, a.Cols)
	if a.Cols == 0 {
		return true
	}
	defer kernel.FlushDenormals()()
	s.space.reset()
	if !s.qr.load(&s.space, a) {
		return false
	}
	s.qr.factor(s.pool)
	s.qr.expand(s.pool)
	kernel.Copy(q, s.qr.basis.Block(0, 0, a.Cols, a.Rows).T())
	return true
}

// qr is blocked Householder QR. It works on transposes, so that each column
// lies in one piece.
type qr struct {
	work       kernel.Matrix // Aᵀ, whose rows turn into the reflectors
	basis      kernel.Matrix // Qᵀ
	reflectors reflectors
	dots       [reflectorBlock]float32
}

// load normalizes each column on its own, which leaves Q as it is.
func (f *qr) load(space *workspace, a kernel.Matrix) bool {
	n, width := a.Cols, padded(a.Rows)
	// dotRows reads whole groups of rows, so the memory reaches past the last.
	take := func() kernel.Matrix { return space.matrix(n+dotGroup, width).Block(0, 0, n, width) }
	f.work, f.basis = take(), take()
	f.reflectors.v, f.reflectors.y = f.work, take()
	f.reflectors.products = space.matrix(n, reflectorBlock)

	kernel.Copy(f.work.Block(0, 0, n, a.Rows), a.T())
	clearOutside(f.work, n, a.Rows)
	for k := range n {
		column := f.work.Row(k)
		largest := kernel.MaxAbs(column)
		if !fitsFloat32(largest) {
			return false
		}
		kernel.Affine(column, normalizer(largest), column, 0)
	}
	return true
}

// factor finds the reflectors, and sets basis to the signs of R's diagonal.
func (f *qr) factor(pool *kernel.Pool) {
	setIdentity(f.basis)
	for block := range f.reflectors.blocks() {
		first, count := span(block, reflectorBlock, f.work.Rows)
		next := first + count
		f.factorPanel(block)
		if next < f.work.Rows {
			f.reflectors.apply(pool, block, f.work.Block(next, first, f.work.Rows-next, f.work.Cols-first))
		}
	}
}

// factorPanel finds a block's V and Y row by row. A row x first takes the block's reflectors so far:
//
//	x ← x − (x·Yᵀ)·V
//	v = the reflector of x
//	y = (v − (v·Vᵀ)·Y) / (‖v‖²/2)
func (f *qr) factorPanel(block int) {
	v, y := f.reflectors.block(block)
	for k := range v.Rows {
		x, dots := v.Row(k), f.dots[:pieces(k, dotGroup)*dotGroup]
		inner.dotRows(dots, y.Data, y.RowStride, x)
		inner.subtractRows(x, v.Data, v.RowStride, dots[:k], 1)
		clear(x[:k])
		if beta, _ := makeReflector(x[k:]); beta < 0 {
			diagonal := block*reflectorBlock + k
			f.basis.Row(diagonal)[diagonal] = -1
		}
		inner.dotRows(dots, v.Data, v.RowStride, x)
		copy(y.Row(k), x)
		inner.subtractRows(y.Row(k), y.Data, y.RowStride, dots[:k], 1/pivot(x))
	}
}

// expand applies the reflectors to basis, last first. A block leaves the rows
// before its own as they are.
func (f *qr) expand(pool *kernel.Pool) {
	for block := f.reflectors.blocks() - 1; block >= 0; block-- {
		f.reflectors.applyTransposed(pool, block, corner(f.basis, block*reflectorBlock))
	}
}
