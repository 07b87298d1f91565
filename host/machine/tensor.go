package machine

import "github.com/optzoo/optzoo/host/kernel"

// tensor is a strided matrix in the arena. The zero tensor is an operand that was left out.
type tensor struct {
	offset               int
	rows, cols           int
	rowStride, colStride int
	rounded              bool // stored in 16 bits
}

func (t tensor) size() int { return t.rows * t.cols }

// end is one past the last element's place.
func (t tensor) end() int { return t.offset + (t.rows-1)*t.rowStride + (t.cols-1)*t.colStride + 1 }

func (t tensor) contiguous() bool {
	return (t.cols == 1 || t.colStride == 1) && (t.rows == 1 || t.rowStride == t.cols)
}

func (t tensor) transposed() tensor {
	t.rows, t.cols, t.rowStride, t.colStride = t.cols, t.rows, t.colStride, t.rowStride
	return t
}

// overlaps may be true of views that only interleave, which costs a copy and no more.
func (t tensor) overlaps(u tensor) bool { return t.offset < u.end() && u.offset < t.end() }

// clashes reports whether writing one of two tensors, element by element, could
// change another element of the other.
func (t tensor) clashes(u tensor) bool { return t != u && t.overlaps(u) }

// normalized gives a side of length 1 a definite stride, so that equal views compare equal.
func (t tensor) normalized() tensor {
	if t.cols == 1 {
		t.colStride = 1
	}
	if t.rows == 1 {
		t.rowStride = 1
		if t.colStride == 1 {
			t.rowStride = t.cols
		}
	}
	return t
}

// matrix returns t for a kernel, once the commands that are waiting have run.
func (m *Machine) matrix(t tensor) kernel.Matrix {
	return kernel.Matrix{Data: m.floats(t), Rows: t.rows, Cols: t.cols, RowStride: t.rowStride, ColStride: t.colStride}
}

// floats returns the memory that t spans, once the commands that are waiting
// have run, or nil for an operand that was left out.
func (m *Machine) floats(t tensor) []float32 {
	if t.rows == 0 {
		return nil
	}
	m.chain.run()
	return m.Arena[t.offset:t.end():t.end()]
}

// copyOf returns a contiguous copy of t, which lasts until the block ends.
func (m *Machine) copyOf(t tensor) tensor {
	duplicate := m.allocate(t.rows, t.cols)
	kernel.Copy(m.matrix(duplicate), m.matrix(t))
	return duplicate
}

func (m *Machine) compact(t tensor) tensor {
	if t.contiguous() {
		return t
	}
	return m.copyOf(t)
}

// rowMajor returns t, or a copy if a kernel could not write its rows directly.
// If it is written, store completes the job.
func (m *Machine) rowMajor(t tensor) tensor {
	if t.colStride == 1 {
		return t
	}
	return m.copyOf(t)
}

func (m *Machine) store(dst, written tensor) {
	if written != dst {
		kernel.Copy(m.matrix(dst), m.matrix(written))
	}
	m.wrote(dst)
}
