package kernel

// Gemm computes c = alpha·a·b + beta·c. When beta is 0, c is never read.
func (p *Pool) Gemm(alpha float32, a, b Matrix, beta float32, c Matrix) {
	if a.Rows != c.Rows || b.Cols != c.Cols || a.Cols != b.Rows {
		panic("kernel: shapes of a product differ")
	}
	for i := range c.Rows {
		for j := range c.Cols {
			var sum float32
			for l := range a.Cols {
				sum += a.At(i, l) * b.At(l, j)
			}
			sum *= alpha
			if beta != 0 {
				sum += beta * c.At(i, j)
			}
			c.Set(i, j, sum)
		}
	}
}

// Syrk computes c = alpha·a·aᵀ + beta·c for a symmetric c, and writes both triangles.
func (p *Pool) Syrk(alpha float32, a Matrix, beta float32, c Matrix) {
	p.Gemm(alpha, a, a.T(), beta, c)
}

// Linear computes y = x·wᵀ + b, through a ReLU if asked. w is out × in, with
// one more column for b under bias.
func (p *Pool) Linear(x, w Matrix, bias, relu bool, y Matrix) {
	p.Gemm(1, x, w.Block(0, 0, w.Rows, x.Cols).T(), 0, y)
	for i := range y.Rows {
		row := y.Row(i)
		for j := range row {
			if bias {
				row[j] += w.At(j, x.Cols)
			}
			if relu {
				row[j] = max(row[j], 0)
			}
		}
	}
}

// Copy copies src to dst, with any strides. The two must not overlap.
func Copy(dst, src Matrix) {
	for i := range dst.Rows {
		for j := range dst.Cols {
			dst.Set(i, j, src.At(i, j))
		}
	}
}

// ColumnSums stores the sum of each column of m in dst.
func ColumnSums(dst []float32, m Matrix) {
	for j := range m.Cols {
		var sum float64
		for i := range m.Rows {
			sum += float64(m.At(i, j))
		}
		dst[j] = float32(sum)
	}
}
