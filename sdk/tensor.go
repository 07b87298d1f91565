package sdk

import (
	"fmt"

	"github.com/optzoo/optzoo/sdk/proto"
)

// Tensor is a float32 matrix in the host. A view shares its memory with the tensor that it came from.
// Only Assign, Fill and those that begin with Set change it.
type Tensor struct {
	value
	rows, cols           int
	rowStride, colStride int
	// origin is the serial of the tensor that owns the memory. If that is temporary, it is never rounded.
	origin    int
	temporary bool
}

func dense(v value, rows, cols int) Tensor {
	return Tensor{value: v, rows: rows, cols: cols, rowStride: cols, colStride: 1, origin: v.serial}
}

// Rows returns the number of rows.
func (t Tensor) Rows() int { return t.rows }

// Cols returns the number of columns.
func (t Tensor) Cols() int { return t.cols }

// Size returns the number of elements.
func (t Tensor) Size() int { return t.rows * t.cols }

// String returns the shape, as "3×4".
func (t Tensor) String() string { return fmt.Sprintf("%d×%d", t.rows, t.cols) }

// T returns a transposed view.
func (t Tensor) T() Tensor { return t.view(0, t.cols, t.rows, t.colStride, t.rowStride) }

// Diagonal returns a view of the diagonal, as a column.
func (t Tensor) Diagonal() Tensor {
	return t.view(0, min(t.rows, t.cols), 1, t.rowStride+t.colStride, 1)
}

// Part returns a view of the rows × cols elements that start at (row, col).
func (t Tensor) Part(row, col, rows, cols int) Tensor {
	if min(row, col, rows, cols) < 0 || row+rows > t.rows || col+cols > t.cols {
		panic(fmt.Sprintf("sdk: a %d×%d part at (%d, %d) is outside a %v tensor", rows, cols, row, col, t))
	}
	return t.view(row*t.rowStride+col*t.colStride, rows, cols, t.rowStride, t.colStride)
}

// Slice returns a view of count whole rows, from row first on.
func (t Tensor) Slice(first, count int) Tensor { return t.Part(first, 0, count, t.cols) }

// Reshape returns a view of a contiguous tensor's elements, row by row, in another shape.
func (t Tensor) Reshape(rows, cols int) Tensor {
	if rows*cols != t.Size() {
		panic(fmt.Sprintf("sdk: a %v tensor can't be reshaped to %d×%d", t, rows, cols))
	}
	t.mustBeContiguous("Reshape")
	return t.view(0, rows, cols, cols, 1)
}

// Clone returns a temporary, contiguous copy.
func (t Tensor) Clone() Tensor { return t.blank().Set(t) }

// Map waits for the host, and returns a contiguous tensor's own memory, row by
// row. The slice may be read and written until the next command.
func (t Tensor) Map() []float32 {
	t.mustBeContiguous("Map")
	offset := t.owner().out.offset(t.value)
	return t.host.memory()[offset : offset+t.Size() : offset+t.Size()]
}

func (t Tensor) view(offset, rows, cols, rowStride, colStride int) Tensor {
	v := t.owner().create(proto.Op_OP_VIEW, t.handle, offset, rows, cols, rowStride, colStride)
	return Tensor{value: v, rows: rows, cols: cols, rowStride: rowStride, colStride: colStride, origin: t.origin, temporary: t.temporary}
}

// blank returns a temporary of t's shape, for a command that overwrites it.
func (t Tensor) blank() Tensor { return t.owner().empty(t.rows, t.cols) }

// owner returns the host of a value, once the value is known to be alive.
func (v value) owner() *Host {
	v.operand()
	return v.host
}

func (t Tensor) mustBeContiguous(use string) {
	if (t.cols > 1 && t.colStride != 1) || (t.rows > 1 && t.rowStride != t.cols) {
		panic("sdk: " + use + " needs a contiguous tensor; Clone the view first")
	}
}

func (t Tensor) mustBe(what string, rows, cols int) {
	if t.operand(); t.rows != rows || t.cols != cols {
		panic(fmt.Sprintf("sdk: %s is %v, and must be %d×%d", what, t, rows, cols))
	}
}
