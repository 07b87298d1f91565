package linalg

import (
	"fmt"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// Eigh decomposes the symmetric matrix whose lower triangle is in a, as
// vectors·diag(values)·vectorsᵀ. The values ascend, and the eigenvectors are
// columns.
//
// A value's error is relative to the largest in magnitude, so a singular matrix
// may get slightly negative ones. But a row that is zero off the diagonal gives
// an exact pair. No step can fail to converge: Eigh reports false only if a is
// not finite, or if a value overflows float32.
func (s *Solver) Eigh(values []float32, vectors, a kernel.Matrix) bool {
	n := a.Rows
	mustHaveShape("the input", a, n, n)
	mustHaveShape("the matrix of eigenvectors", vectors, n, n)
	if len(values) != n {
		panic(fmt.Sprintf("linalg: room for %d eigenvalues, want %d", len(values), n))
	}
	if n == 0 {
		return true
	}
	defer kernel.FlushDenormals()()
	if !fitsFloat32(maxAbs(a)) {
		return false
	}
	s.space.reset()
	pool := threadsFor(s.pool, n)
	s.eigen.load(pool, &s.space, a)
	if s.eigen.coupled > 0 {
		s.eigen.solve(pool)
	}
	return s.eigen.store(values, vectors)
}

// eigen sets aside the rows that are zero off the diagonal, which blank pixels
// and dead units make common. It reduces the other, coupled rows to tridiagonal
// form, solves that, and reflects the vectors back.
type eigen struct {
	mirror     mirror
	reduction  reduction
	division   division
	reflectors reflectors

	work     kernel.Matrix // the coupled part of A, and then its reflectors
	spectrum spectrum      // the coupled pairs, and then the values of the others
	e        []float64     // the off-diagonal of the tridiagonal form
	rows     []int         // the coupled rows of A in order, and then the others
	coupled  int
}

func (g *eigen) load(pool *kernel.Pool, space *workspace, a kernel.Matrix) {
	n, size := a.Rows, padded(a.Rows)
	g.work = space.matrix(size, size)
	g.spectrum = newSpectrum(space, n, space.matrix(size, size), space.matrix(size, size), space.matrix(size, size))
	g.e, g.rows = space.doubles.take(n), space.indices.take(n)
	g.reflectors.products = space.matrix(n, reflectorBlock)
	g.reduction.reserve(space, size, pool.Threads())

	full := g.work.Block(0, 0, n, n)
	g.mirror.copy(pool, full, a)
	g.coupled = 0
	isolated := n
	for i := range n {
		x := full.Row(i)
		if isZero(x[:i]) && isZero(x[i+1:]) {
			isolated--
			g.rows[isolated], g.spectrum.values[isolated] = i, float64(x[i])
		} else {
			g.rows[g.coupled] = i
			g.coupled++
		}
	}
	if g.coupled < n {
		compact(full, g.rows[:g.coupled])
	}
}

func isZero(x []float32) bool {
	for _, element := range x {
		if element != 0 {
			return false
		}
	}
	return true
}

// compact moves the given rows and columns, which ascend, to the start of m.
func compact(m kernel.Matrix, kept []int) {
	for to, from := range kept {
		dst, src := m.Row(to), m.Row(from)
		for j, column := range kept {
			dst[j] = src[column]
		}
	}
}

// solve finds the coupled pairs.
func (g *eigen) solve(pool *kernel.Pool) {
	n, size := g.coupled, padded(g.coupled)
	a := g.work.Block(0, 0, size, size)
	clearOutside(a, n, n)
	scale := normalizer(maxAbs(a))
	for i := range n {
		kernel.Affine(a.Row(i), scale, a.Row(i), 0)
	}

	pairs := g.spectrum.part(0, n)
	g.reduction.reduce(pool, a, pairs.values, g.e)
	g.division.solve(pool, pairs, g.e)
	for i := range pairs.values {
		pairs.values[i] /= float64(scale)
	}

	vectors := g.spectrum.vectors.Block(0, 0, n, size)
	clearOutside(vectors, n, n)
	g.reflectors.v, g.reflectors.y = a.Block(0, 0, n, size), g.spectrum.old
	g.reflectors.prepareAll(pool)
	for block := g.reflectors.blocks() - 1; block >= 0; block-- {
		first := block * reflectorBlock
		g.reflectors.applyTransposed(pool, block, vectors.Block(0, first, n, size-first))
	}
}

// store writes out all pairs in order, unless a value overflows.
func (g *eigen) store(values []float32, vectors kernel.Matrix) bool {
	for _, value := range g.spectrum.values {
		if !fitsFloat32(value) {
			return false
		}
	}
	n := len(values)
	sorted := g.work.Block(0, 0, n, n)
	sortByValue(g.spectrum.order, g.spectrum.values)
	for rank, pair := range g.spectrum.order {
		values[rank] = float32(g.spectrum.values[pair])
		g.expand(sorted.Row(rank), pair)
	}
	kernel.Copy(vectors, sorted.T())
	return true
}

// expand sets dst to a pair's vector, with the rows that were set aside put back.
func (g *eigen) expand(dst []float32, pair int) {
	vector := g.spectrum.vectors.Row(pair)
	if g.coupled == len(dst) {
		copy(dst, vector)
		return
	}
	clear(dst)
	if pair >= g.coupled {
		dst[g.rows[pair]] = 1
		return
	}
	for j, i := range g.rows[:g.coupled] {
		dst[i] = vector[j]
	}
}
