package linalg

import (
	"math"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// negligibleNorm is the norm below which part of a normalized matrix counts as
// zero. It is far below rounding error, and its square is far above underflow.
// What is left of a low-rank matrix can shrink with every reflection, and a
// reflector built from underflowed squares would not be orthogonal.
const negligibleNorm = 0x1p-44

// makeReflector overwrites x with the v for which H = I − τ·v·vᵀ maps x to
// (β, 0, …, 0). If x has that form already, v and τ are zero.
func makeReflector(x []float32) (beta, tau float32) {
	alpha, tail := float64(x[0]), x[1:]
	tailSquared := kernel.Dot(tail, tail)
	if tailSquared < negligibleNorm*negligibleNorm {
		clear(x)
		return float32(alpha), 0
	}
	b := -math.Copysign(math.Sqrt(alpha*alpha+tailSquared), alpha)
	x[0] = 1
	kernel.Affine(tail, float32(1/(alpha-b)), tail, 0)
	return float32(b), float32((b - alpha) / b)
}

// reflectorBlock is how many reflectors are applied at once.
const reflectorBlock = 48

// reflectors applies a sequence of Householder reflectors by blocks. If the
// rows of V are a block's vectors, its product H₀·H₁·… is I − Yᵀ·V, where
// Y = S⁻¹·V and S is the lower triangle of V·Vᵀ with its diagonal halved.
type reflectors struct {
	tasks    tasks[reflectors]
	v, y     kernel.Matrix // row k is zero before column k; the width is a multiple of lanes
	products kernel.Matrix // a row of reflectorBlock for each row of v

	// The product that is being formed.
	target, left, right kernel.Matrix
	rowsPerPiece        int
}

// prepare computes Y for one block.
func (r *reflectors) prepare(pool *kernel.Pool, block int) {
	v, y := r.block(block)
	s := r.products.Block(block*reflectorBlock, 0, v.Rows, v.Rows)
	pool.Gemm(1, v, v.T(), 0, s)
	for i := range s.Rows {
		s.Row(i)[i] = pivot(v.Row(i))
	}
	kernel.Copy(y, v)
	solveLower(pool, s, y)
}

// pivot is a reflector's element of S's diagonal. H is as orthogonal as this norm is exact, and Dot
// is more so than Gemm. A zero vector, which stands for H = I, needs only a pivot that isn't zero.
func pivot(v []float32) float32 { return float32(max(kernel.Dot(v, v), 1) / 2) }

// prepareAll computes Y for every block.
func (r *reflectors) prepareAll(pool *kernel.Pool) {
	r.tasks.run(pool, r.blocks(), r, (*reflectors).prepare)
}

func (r *reflectors) blocks() int {
	return pieces(r.v.Rows, reflectorBlock)
}

// block returns a block's V and Y, without their leading columns of zeros.
func (r *reflectors) block(block int) (v, y kernel.Matrix) {
	first, count := span(block, reflectorBlock, r.v.Rows)
	width := r.v.Cols - first
	return r.v.Block(first, first, count, width), r.y.Block(first, first, count, width)
}

// apply multiplies c from the right by a block's H₀·H₁·…. The columns of c are
// those from the block's first on.
func (r *reflectors) apply(pool *kernel.Pool, block int, c kernel.Matrix) {
	v, y := r.block(block)
	r.subtractProduct(pool, c, y, v)
}

// applyTransposed is like apply, with the reflectors in reverse order.
func (r *reflectors) applyTransposed(pool *kernel.Pool, block int, c kernel.Matrix) {
	v, y := r.block(block)
	r.subtractProduct(pool, c, v, y)
}

// subtractProduct sets c to c − (c·leftᵀ)·right.
func (r *reflectors) subtractProduct(pool *kernel.Pool, c, left, right kernel.Matrix) {
	pool = threadsFor(pool, c.Rows)
	r.target, r.left, r.right = c, left, right
	r.rowsPerPiece = pieces(c.Rows, pool.Threads())
	r.tasks.run(pool, pieces(c.Rows, r.rowsPerPiece), r, (*reflectors).subtractFromRows)
}

func (r *reflectors) subtractFromRows(worker *kernel.Pool, piece int) {
	first, count := span(piece, r.rowsPerPiece, r.target.Rows)
	c := r.target.Block(first, 0, count, r.target.Cols)
	products := r.products.Block(first, 0, count, r.left.Rows)
	worker.Gemm(1, c, r.left.T(), 0, products)
	worker.Gemm(-1, products, r.right, 1, c)
}
