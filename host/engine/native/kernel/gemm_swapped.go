package kernel

// Under a small batch, transposing a layer's weights takes nearly as long as multiplying them. So a product of a
// few rows and a large column-major b is computed as cᵀ = bᵀ·aᵀ, which packs only a, and reads b where it lies.

const (
	swapVectors    = 4   // that a's rows may fill
	swapFromDepth  = 256 // which repays transposing c
	swapFromAspect = 8   // of c's columns to its rows, which repays packing a on every thread
)

func (o *operands) suitsSwapping() bool {
	m := o.c.Rows
	if o.a.Cols < swapFromDepth || o.c.Cols < swapFromAspect*m || o.beta != 0 || o.b.rowMajor() || !o.b.colMajor() {
		return false
	}
	padded := roundUp(m, active.lanes)
	return active.prefetches && padded <= swapVectors*active.lanes && 8*m >= 7*padded
}

func (o *operands) swapped(s *scratch, rows, cols span) {
	m, k, n := rows.len(), o.a.Cols, cols.len()
	swapped := operands{a: o.b.Block(0, cols.from, k, n).T(), b: o.a.Block(rows.from, 0, m, k).T(), c: s.transposedC.matrix(n, m), alpha: o.alpha, format: o.format}
	swapped.blocked(s, span{0, n}, span{0, m})

	c, bias := o.c.Block(rows.from, cols.from, m, n), o.gatherBias(s, cols)
	Copy(c, swapped.c.T())
	for i := range m {
		row := c.Row(i)
		if bias != nil {
			Axpby(row, 1, row, 1, bias)
		}
		if o.relu {
			Relu(row, row)
		}
	}
}
