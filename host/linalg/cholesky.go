package linalg

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/optzoo/optzoo/host/kernel"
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

// cholesky factors A = UᵀU, solves for M = U⁻ᵀ, and multiplies out A⁻¹ = MᵀM.
type cholesky struct {
	tasks  tasks[cholesky]
	mirror mirror
	work   kernel.Matrix // A, then U above the diagonal, then A⁻¹ below it
	m      kernel.Matrix // lower triangular

	// The system that solveColumns is working on.
	triangle, right kernel.Matrix
	width           int
}

const (
	// inverseBlock is the width of the strips in which M and MᵀM are computed.
	inverseBlock = 96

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
	c.work, c.m = space.matrix(size, size), space.matrix(size, size)
	unpadded := c.work.Block(0, 0, n, n)
	c.mirror.copy(pool, unpadded, a)
	clearOutside(c.work, n, n)
	for i := n; i < size; i++ {
		c.work.Row(i)[i] = 1
	}

	if !c.factor(pool, c.work) {
		return false
	}
	c.tasks.run(pool, pieces(size, inverseBlock), c, (*cholesky).invertColumns)
	c.tasks.run(pool, pieces(size, inverseBlock), c, (*cholesky).multiplyRows)

	// The diagonal of MᵀM bounds the rest, and shows any NaN in M.
	for i := range n {
		if !trustworthy(a.At(i, i), float64(c.work.At(i, i)), maxShrinkage32) {
			return false
		}
	}
	c.mirror.copy(pool, dst, unpadded)
	return true
}

// trustworthy judges an element of the inverse's diagonal by that of A.
func trustworthy(a float32, inverse, maxShrinkage float64) bool {
	return fitsFloat32(inverse) && float64(a)*inverse <= maxShrinkage
}

// factor overwrites the upper triangle of a with U.
func (c *cholesky) factor(pool *kernel.Pool, a kernel.Matrix) bool {
	n := a.Rows
	if n <= leafOrder {
		return factorLeaf(a)
	}
	pool = threadsFor(pool, n)
	h := halve(n)
	if !c.factor(pool, a.Block(0, 0, h, h)) {
		return false
	}
	c.triangle, c.right = a.Block(0, 0, h, h), a.Block(0, h, h, n-h)
	c.width = padded(pieces(n-h, pool.Threads()))
	c.tasks.run(pool, pieces(n-h, c.width), c, (*cholesky).solveColumns)
	pool.Syrk(-1, c.right.T(), 1, corner(a, h))
	return c.factor(pool, corner(a, h))
}

func factorLeaf(a kernel.Matrix) bool {
	for i := range a.Rows {
		u := a.Row(i)
		inner.subtractRows(u, a.Data, a.RowStride, a.Data[i:], a.RowStride, i, 1)
		pivot := float64(u[i])
		if pivot <= 0 || math.IsNaN(pivot) {
			return false
		}
		clear(u[:i])
		kernel.Affine(u, float32(1/math.Sqrt(pivot)), u, 0)
	}
	return true
}

func (c *cholesky) solveColumns(worker *kernel.Pool, piece int) {
	first, count := span(piece, c.width, c.right.Cols)
	solveTransposed(worker, c.triangle, c.right.Block(0, first, c.right.Rows, count))
}

// invertColumns computes a strip of M from its diagonal block down.
func (c *cholesky) invertColumns(worker *kernel.Pool, piece int) {
	first, count := span(piece, inverseBlock, c.m.Cols)
	strip := c.m.Block(first, first, c.m.Rows-first, count)
	setIdentity(strip)
	solveTransposed(worker, corner(c.work, first), strip)
}

// multiplyRows computes a strip of MᵀM up to its diagonal block.
func (c *cholesky) multiplyRows(worker *kernel.Pool, piece int) {
	first, count := span(piece, inverseBlock, c.m.Rows)
	depth, width := c.m.Rows-first, first+count
	strip := c.work.Block(first, 0, count, width)
	worker.Gemm(1, c.m.Block(first, first, depth, count).T(), c.m.Block(first, 0, depth, width), 0, strip)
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
		if !trustworthy(a.At(i, i), upper[i*n+i], maxShrinkage64) {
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
