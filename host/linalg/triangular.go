package linalg

import "github.com/optzoo/optzoo/host/kernel"

// leafOrder is the order at which recursion gives way to a loop over rows.
const leafOrder = 32

// halve splits an order above leafOrder at a multiple of lanes.
func halve(n int) int {
	return padded(n / 2)
}

// solveTransposed overwrites b with U⁻ᵀ·b, where U is the upper triangle of u.
// The width of b is a multiple of lanes.
//
// It substitutes all the way down. Multiplying by inverted diagonal blocks
// would lose the digits that a barely damped matrix needs to stay positive.
func solveTransposed(pool *kernel.Pool, u, b kernel.Matrix) {
	n := u.Rows
	if n <= leafOrder {
		for i := range n {
			inner.subtractRows(b.Row(i), b.Data, b.RowStride, u.Data[i:], u.RowStride, i, 1/u.Row(i)[i])
		}
		return
	}
	h := halve(n)
	top, bottom := b.Block(0, 0, h, b.Cols), b.Block(h, 0, n-h, b.Cols)
	solveTransposed(pool, u.Block(0, 0, h, h), top)
	pool.Gemm(-1, u.Block(0, h, h, n-h).T(), top, 1, bottom)
	solveTransposed(pool, corner(u, h), bottom)
}
