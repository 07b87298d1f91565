package kernel

// A product with very few rows or columns would leave most of a tile empty, or
// spend its time on packing. It is computed as dot products instead.

const (
	dotGroup = 4   // rows that rowDots takes together
	dotBatch = 256 // rows for one call
	dotDepth = 24  // the depth, for each row or column, that repays a dot product's last additions
)

func (o *operands) fewColumns() bool {
	n := o.c.Cols
	return n <= active.lanes/4 && o.a.rowMajor() && o.a.Cols >= n*dotDepth
}

func (o *operands) fewRows() bool {
	m := o.c.Rows
	return m <= 2 && o.b.colMajor() && o.a.Cols >= m*dotDepth
}

func (o *operands) dotsByColumn(s *scratch, rows, cols span) {
	for first := rows.from; first < rows.to; first += dotBatch {
		batch := o.a.Block(first, 0, min(dotBatch, rows.to-first), o.a.Cols)
		for j := cols.from; j < cols.to; j++ {
			for i, sum := range s.dots(batch, s.contiguousRow(o.b.T(), j)) {
				o.finish(first+i, j, sum)
			}
		}
	}
}

func (o *operands) dotsByRow(s *scratch, rows, cols span) {
	for first := cols.from; first < cols.to; first += dotBatch {
		batch := o.b.T().Block(first, 0, min(dotBatch, cols.to-first), o.b.Rows)
		for i := rows.from; i < rows.to; i++ {
			for j, sum := range s.dots(batch, s.contiguousRow(o.a, i)) {
				o.finish(i, first+j, sum)
			}
		}
	}
}

// contiguousRow returns row i of m, copied if need be.
func (s *scratch) contiguousRow(m Matrix, i int) []float32 {
	if m.rowMajor() {
		return m.Row(i)
	}
	row := s.packedB.take(m.Cols)
	copyStrided(Dense(row, 1, m.Cols), m.Block(i, 0, 1, m.Cols))
	return row
}

// dots returns m·x for a row-major m.
func (s *scratch) dots(m Matrix, x []float32) []float32 {
	sums := s.vector.take(m.Rows + dotGroup)
	grouped := m.Rows / dotGroup * dotGroup
	active.rowDots(sums[:grouped], m.Data, m.RowStride, x)
	for i := grouped; i < m.Rows; i++ {
		active.rowDots(sums[i:i+dotGroup], m.from(i, 0), 0, x)
	}
	return sums[:m.Rows]
}

func rowDotsGo(dst, a []float32, stride int, x []float32) {
	for i := range dst {
		dst[i] = float32(dotGo(x, a[i*stride:]))
	}
}
