package linalg

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// CholeskyInverse sets dst to the inverse of the symmetric positive definite
// matrix whose lower triangle is in a. The result is exactly symmetric.
//
// If a is indefinite or singular to float32's precision, it tries again in
// float64. It reports false if that fails too, if a is not finite, or if the
// inverse overflows float32.
func (s *Solver) CholeskyInverse(dst, a kernel.Matrix) bool {
	n := a.Rows
	mustHaveShape("the input", a, n, n)
	mustHaveShape("the inverse", dst, n, n)
	if n == 0 {
		return true
	}
	defer kernel.FlushDenormals()()
	if !fitsFloat32(maxAbs(a)) {
		return false
	}
	s.space.reset()
	if s.cholesky.invert(threadsFor(s.pool, n), &s.space, dst, a) {
		return true
	}
	return invertInFloat64(&s.space, dst, a)
}

// cholesky factors A = L·Lᵀ, solves for M = L⁻¹, and multiplies out A⁻¹ = MᵀM.
type cholesky struct {
	tasks  tasks[cholesky]
	mirror mirror
	work   kernel.Matrix // A, then L, then the lower triangle of A⁻¹
	strips []float32     // M in strips of columns, each in one piece from its diagonal block down

	// The block that factor is working on, where it is split, and the width of
	// a piece of its off-diagonal part.
	block        kernel.Matrix
	split, width int

	leafRow [leafOrder]float32
}

const (
	// inverseBlock is the width of the strips in which M and MᵀM are computed.
	// A strip should stay in a core's own cache.
	inverseBlock = 64

	// maxDiagonal and its reciprocal bound the diagonals for which underflow
	// costs little more than rounding, in A and in its inverse.
	maxDiagonal = 0x1p104

	// Aᵢᵢ·(A⁻¹)ᵢᵢ is the factor by which elimination shrinks a pivot that comes
	// last. Past these limits the pivot is rounding error, positive only by luck.
	maxShrinkage32 = 0x1p22
	maxShrinkage64 = 0x1p44
)

func (c *cholesky) invert(pool *kernel.Pool, space *workspace, dst, a kernel.Matrix) bool {
	n, size := a.Rows, padded(a.Rows)
	for i := range n {
		if d := a.Row(i)[i]; d < 1/maxDiagonal || d > maxDiagonal {
			return false
		}
	}
	strips := pieces(size, inverseBlock)
	c.work, c.strips = space.matrix(size, size), space.singles.take(stripStart(strips, size))
	unpadded := c.work.Block(0, 0, n, n)
	c.mirror.copy(pool, unpadded, a)
	clearOutside(c.work, n, n)
	for i := n; i < size; i++ {
		c.work.Row(i)[i] = 1
	}

	if !c.factor(pool, c.work) {
		return false
	}
	c.tasks.run(pool, strips, c, (*cholesky).invertColumns)
	c.tasks.run(pool, strips, c, (*cholesky).multiplyRows)

	// The diagonal of MᵀM bounds the rest, and shows any NaN in M.
	for i := range n {
		if !isAccurate(a.At(i, i), float64(c.work.At(i, i)), maxShrinkage32) {
			return false
		}
	}
	c.mirror.copy(pool, dst, unpadded)
	return true
}

// isAccurate judges an element of the inverse's diagonal by that of A.
func isAccurate(a float32, inverse, maxShrinkage float64) bool {
	return fitsFloat32(inverse) && float64(a)*inverse <= maxShrinkage
}

// factor overwrites the lower triangle of a with L. It needs both triangles, as
// it finds Lᵀ, whose rows are contiguous, in the upper one.
func (c *cholesky) factor(pool *kernel.Pool, a kernel.Matrix) bool {
	n := a.Rows
	if n <= leafOrder {
		return c.factorLeaf(a)
	}
	pool = threadsFor(pool, n)
	h := halve(n)
	if !c.factor(pool, a.Block(0, 0, h, h)) {
		return false
	}
	c.block, c.split, c.width = a, h, padded(pieces(n-h, pool.Threads()))
	c.tasks.run(pool, pieces(n-h, c.width), c, (*cholesky).solveColumns)
	pool.Syrk(-1, a.Block(h, 0, n-h, h), 1, corner(a, h))
	return c.factor(pool, corner(a, h))
}

func (c *cholesky) factorLeaf(a kernel.Matrix) bool {
	for i := range a.Rows {
		x := a.Row(i)
		l := c.leafRow[:i]
		for k := range l {
			l[k] = a.Data[k*a.RowStride+i]
		}
		inner.subtractRows(x, a.Data, a.RowStride, l, 1)
		pivot := float64(x[i])
		if pivot <= 0 || math.IsNaN(pivot) {
			return false
		}
		kernel.Affine(x, float32(1/math.Sqrt(pivot)), x, 0)
		copy(x, l)
	}
	return true
}

// solveColumns computes a piece of L₂₁ as the transpose of L₁₁⁻¹·A₁₂.
func (c *cholesky) solveColumns(worker *kernel.Pool, piece int) {
	a, h := c.block, c.split
	first, count := span(piece, c.width, a.Cols-h)
	columns := a.Block(0, h+first, h, count)
	solveLower(worker, a.Block(0, 0, h, h), columns)
	kernel.Copy(a.Block(h+first, 0, count, h), columns.T())
}

// stripStart returns the room taken by the strips of M before the given one.
func stripStart(strip, order int) int {
	return strip * inverseBlock * (order - (strip-1)*inverseBlock/2)
}

// strip returns one strip of M, from a row on.
func (c *cholesky) strip(strip, from int) kernel.Matrix {
	order := c.work.Rows
	first, count := span(strip, inverseBlock, order)
	return kernel.Dense(c.strips[stripStart(strip, order)+(from-first)*count:], order-from, count)
}

func (c *cholesky) invertColumns(worker *kernel.Pool, strip int) {
	first := strip * inverseBlock
	columns := c.strip(strip, first)
	setIdentity(columns)
	solveLower(worker, corner(c.work, first), columns)
}

// multiplyRows computes a strip of rows of MᵀM, up to its diagonal block.
func (c *cholesky) multiplyRows(worker *kernel.Pool, strip int) {
	first := strip * inverseBlock
	left := c.strip(strip, first).T()
	for other := range strip + 1 {
		right := c.strip(other, first)
		worker.Gemm(1, left, right, 0, c.work.Block(first, other*inverseBlock, left.Rows, right.Cols))
	}
}

// invertInFloat64 is the slow second try of CholeskyInverse.
func invertInFloat64(space *workspace, dst, a kernel.Matrix) bool {
	n := a.Rows
	upper := space.doubles.take(n * n)
	clear(upper)
	for i := range n {
		for j, x := range a.Row(i)[:i+1] {
			upper[j*n+i] = float64(x)
		}
	}
	factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: upper})
	if !ok {
		return false
	}
	if _, ok := lapack64.Potri(factor); !ok {
		return false
	}
	for i := range n {
		if !isAccurate(a.At(i, i), upper[i*n+i], maxShrinkage64) {
			return false
		}
	}
	for i := range n {
		for j := range n {
			dst.Row(i)[j] = float32(upper[min(i, j)*n+max(i, j)])
		}
	}
	return true
}
