package linalg

import "github.com/optzoo/optzoo/host/engine/native/kernel"

// leafOrder is the order at which recursion gives way to a loop over rows.
const leafOrder = 32

// halve splits an order above leafOrder at a multiple of lanes.
func halve(n int) int {
	return padded(n / 2)
}

// solveLower overwrites b with L⁻¹·b, where L is the lower triangle of l. The
// width of b is a multiple of lanes.
//
// It substitutes all the way down. Multiplying by inverted diagonal blocks
// would lose the digits that a barely damped matrix needs to stay positive.
func solveLower(pool *kernel.Pool, l, b kernel.Matrix) {
	n := l.Rows
	if n <= leafOrder {
		for i := range n {
			weights := l.Row(i)
			inner.subtractRows(b.Row(i), b.Data, b.RowStride, weights[:i], 1/weights[i])
		}
		return
	}
	h := halve(n)
	top, bottom := b.Block(0, 0, h, b.Cols), b.Block(h, 0, n-h, b.Cols)
	solveLower(pool, l.Block(0, 0, h, h), top)
	pool.Gemm(-1, l.Block(h, 0, n-h, h), top, 1, bottom)
	solveLower(pool, corner(l, h), bottom)
}
