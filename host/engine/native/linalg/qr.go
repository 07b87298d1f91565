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
}

// load normalizes each column on its own, which leaves Q as it is.
func (f *qr) load(space *workspace, a kernel.Matrix) bool {
	n, width := a.Cols, padded(a.Rows)
	f.work, f.basis = space.matrix(n, width), space.matrix(n, width)
	f.reflectors.v, f.reflectors.y = f.work, space.matrix(n, width)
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
		f.factorPanel(first, next)
		f.reflectors.prepare(threadsFor(pool, f.work.Cols-first), block)
		if next < f.work.Rows {
			f.reflectors.apply(pool, block, f.work.Block(next, first, f.work.Rows-next, f.work.Cols-first))
		}
	}
}

func (f *qr) factorPanel(from, to int) {
	for k := from; k < to; k++ {
		column := f.work.Row(k)
		clear(column[:k])
		beta, tau := makeReflector(column[k:])
		if beta < 0 {
			f.basis.Row(k)[k] = -1
		}
		v := column[aligned(k):]
		for j := k + 1; j < to; j++ {
			x := f.work.Row(j)[aligned(k):]
			kernel.Axpby(x, -tau*float32(kernel.Dot(x, v)), v, 1, x)
		}
	}
}

// expand applies the reflectors to basis, last first. A block leaves the rows
// before its own as they are.
func (f *qr) expand(pool *kernel.Pool) {
	for block := f.reflectors.blocks() - 1; block >= 0; block-- {
		f.reflectors.applyTransposed(pool, block, corner(f.basis, block*reflectorBlock))
	}
}
