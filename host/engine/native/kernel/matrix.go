package kernel

import "fmt"

// Matrix is a strided view of a slice: element (i, j) is
// Data[i*RowStride+j*ColStride]. Strides are not negative.
type Matrix struct {
	Data                             []float32
	Rows, Cols, RowStride, ColStride int
}

// Dense views data as a row-major matrix without padding.
func Dense(data []float32, rows, cols int) Matrix {
	return Matrix{Data: data[:rows*cols], Rows: rows, Cols: cols, RowStride: cols, ColStride: 1}
}

// T returns the transpose, a view of the same memory.
func (m Matrix) T() Matrix {
	return Matrix{Data: m.Data, Rows: m.Cols, Cols: m.Rows, RowStride: m.ColStride, ColStride: m.RowStride}
}

// Block returns the rows × cols view whose first element is (row, col).
func (m Matrix) Block(row, col, rows, cols int) Matrix {
	if row|col|rows|cols < 0 || row+rows > m.Rows || col+cols > m.Cols {
		panic(fmt.Sprintf("kernel: no %d×%d block at (%d, %d) of a %d×%d matrix", rows, cols, row, col, m.Rows, m.Cols))
	}
	block := Matrix{Rows: rows, Cols: cols, RowStride: m.RowStride, ColStride: m.ColStride}
	if rows > 0 && cols > 0 {
		block.Data = m.Data[row*m.RowStride+col*m.ColStride:]
	}
	return block
}

// At returns element (i, j).
func (m Matrix) At(i, j int) float32 {
	return m.Data[i*m.RowStride+j*m.ColStride]
}

// Set stores value as element (i, j).
func (m Matrix) Set(i, j int, value float32) {
	m.Data[i*m.RowStride+j*m.ColStride] = value
}

// Row returns row i of a matrix whose ColStride is 1.
func (m Matrix) Row(i int) []float32 {
	if m.Cols == 0 {
		return nil
	}
	return m.Data[i*m.RowStride:][:m.Cols]
}

// The methods below take a pointer, since a copy of a Matrix stalls the CPU for longer than they run.

// check panics unless all of m lies inside its Data. Assembly checks no bounds.
func (m *Matrix) check() {
	if m.Rows|m.Cols|m.RowStride|m.ColStride < 0 ||
		!m.empty() && (m.Rows-1)*m.RowStride+(m.Cols-1)*m.ColStride >= len(m.Data) {
		panic(fmt.Sprintf("kernel: a %d×%d matrix with strides %d and %d does not fit in %d elements",
			m.Rows, m.Cols, m.RowStride, m.ColStride, len(m.Data)))
	}
}

func (m *Matrix) empty() bool { return m.Rows == 0 || m.Cols == 0 }

// rowMajor reports whether each row is contiguous.
func (m *Matrix) rowMajor() bool { return m.ColStride == 1 || m.Cols <= 1 }

// colMajor reports whether each column is contiguous.
func (m *Matrix) colMajor() bool { return m.RowStride == 1 || m.Rows <= 1 }

// from returns the data from element (i, j) on.
func (m *Matrix) from(i, j int) []float32 {
	return m.Data[i*m.RowStride+j*m.ColStride:]
}
