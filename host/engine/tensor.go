package engine

// Tensor is a strided matrix of float32, by its place in the memory that is shared with the plugin.
// The zero Tensor is an operand that was left out.
type Tensor struct {
	Offset               int
	Rows, Cols           int
	RowStride, ColStride int
	Rounded              bool // stored in 16 bits
}

// Size is the number of elements.
func (t Tensor) Size() int { return t.Rows * t.Cols }

// End is one past the last element's place.
func (t Tensor) End() int { return t.Offset + (t.Rows-1)*t.RowStride + (t.Cols-1)*t.ColStride + 1 }

// Contiguous reports whether the elements lie row by row, without gaps.
func (t Tensor) Contiguous() bool {
	return (t.Cols == 1 || t.ColStride == 1) && (t.Rows == 1 || t.RowStride == t.Cols)
}

// Transposed is a view of the same elements.
func (t Tensor) Transposed() Tensor {
	t.Rows, t.Cols, t.RowStride, t.ColStride = t.Cols, t.Rows, t.ColStride, t.RowStride
	return t
}

// RepeatedToFit gives an operand of one row or column the shape of an elementwise command's destination.
func (t Tensor) RepeatedToFit(dst Tensor) Tensor {
	if t.Rows < dst.Rows {
		t.Rows, t.RowStride = dst.Rows, 0
	}
	if t.Cols < dst.Cols {
		t.Cols, t.ColStride = dst.Cols, 0
	}
	return t
}

// Overlaps may be true of views that only interleave, which costs a copy and no more.
func (t Tensor) Overlaps(u Tensor) bool { return t.Offset < u.End() && u.Offset < t.End() }

// Clashes reports whether writing one of two tensors, element by element, could
// change another element of the other.
func (t Tensor) Clashes(u Tensor) bool { return t != u && t.Overlaps(u) }

// Normalized gives a side of length 1 a definite stride, so that equal views compare equal.
func (t Tensor) Normalized() Tensor {
	if t.Cols == 1 {
		t.ColStride = 1
	}
	if t.Rows == 1 {
		t.RowStride = 1
		if t.ColStride == 1 {
			t.RowStride = t.Cols
		}
	}
	return t
}
