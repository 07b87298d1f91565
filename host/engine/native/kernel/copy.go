package kernel

import "fmt"

// mover copies blocks with registers of one width.
type mover struct {
	lanes int
	// copyRows needs at least lanes columns.
	copyRows func(dst []float32, dstStride int, src []float32, srcStride, rows, cols int)
	// transpose needs a src of at least lanes rows and min(lanes, 4) columns.
	transpose func(dst []float32, dstStride int, src []float32, srcStride, rows, cols int)
}

// Copy copies src to dst, with any strides. The two must not overlap.
func Copy(dst, src Matrix) {
	if dst.Rows != src.Rows || dst.Cols != src.Cols {
		panic(fmt.Sprintf("kernel: cannot copy a %d×%d matrix to a %d×%d one", src.Rows, src.Cols, dst.Rows, dst.Cols))
	}
	dst.check()
	src.check()
	if dst.empty() {
		return
	}
	if !dst.rowMajor() || dst.Cols == 1 {
		dst, src = dst.T(), src.T()
	}
	switch {
	case dst.rowMajor() && src.rowMajor():
		active.copyRows(dst.Data, dst.RowStride, src.Data, src.RowStride, src.Rows, src.Cols)
	case dst.rowMajor() && src.colMajor():
		// Stores suffer more than loads from rows that share a cache's sets, so few of dst's are open at a time.
		for row := 0; row < dst.Rows; row += lineFloats {
			active.transpose(dst.from(row, 0), dst.RowStride, src.from(row, 0), src.ColStride, dst.Cols, min(lineFloats, dst.Rows-row))
		}
	default:
		copyStrided(dst, src)
	}
}

func copyStrided(dst, src Matrix) {
	for i := range dst.Rows {
		to, from := dst.from(i, 0), src.from(i, 0)
		for j := range dst.Cols {
			to[j*dst.ColStride] = from[j*src.ColStride]
		}
	}
}

// widestMover returns the mover with the most lanes, up to limit.
func (set *kernelSet) widestMover(limit int) *mover {
	i := len(set.movers) - 1
	for set.movers[i].lanes > limit {
		i--
	}
	return &set.movers[i]
}

// copyRows copies a block that is not empty.
func (set *kernelSet) copyRows(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	set.widestMover(cols).copyRows(dst, dstStride, src, srcStride, rows, cols)
}

// transpose copies a block of src that is not empty to a cols × rows block of dst.
func (set *kernelSet) transpose(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	lanes := rows
	if cols < 4 {
		lanes = 1
	}
	set.widestMover(lanes).transpose(dst, dstStride, src, srcStride, rows, cols)
}

func copyRowsGo(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}

func transposeGo(dst []float32, dstStride int, src []float32, srcStride, rows, cols int) {
	for i := range rows {
		for j, value := range src[i*srcStride:][:cols] {
			dst[j*dstStride+i] = value
		}
	}
}
