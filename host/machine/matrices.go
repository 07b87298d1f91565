package machine

import "github.com/optzoo/optzoo/sdk/proto"

func (m *Machine) matMul() {
	dst, x := m.tensor(), m.tensor()
	y := m.shaped("the right factor", x.Cols, dst.Cols)
	if x.Rows != dst.Rows {
		m.fail("the left factor has %d rows, and the product %d", x.Rows, dst.Rows)
	}
	m.Engine.MatMul(dst, x, y, m.number(), m.number(), m.op == proto.Op_OP_MATMUL_BFLOAT16)
}

func (m *Machine) gram() {
	dst, x := m.square("the product"), m.tensor()
	if x.Rows != dst.Rows {
		m.fail("the factor has %d rows, and the product %d", x.Rows, dst.Rows)
	}
	m.Engine.Gram(dst, x, m.number(), m.number(), m.op == proto.Op_OP_GRAM_BFLOAT16)
}

func (m *Machine) square(what string) tensor {
	t := m.tensor()
	if t.Rows != t.Cols {
		m.fail("%s is %d×%d, and must be square", what, t.Rows, t.Cols)
	}
	return t
}

func (m *Machine) invert() {
	dst := m.square("the inverse")
	x := m.shaped("the matrix", dst.Rows, dst.Cols)
	m.Engine.Invert(m.pushScalar(), dst, x)
}

func (m *Machine) eigh() {
	values := m.tensor()
	vectors := m.shaped("the matrix of vectors", values.Size(), values.Size())
	x := m.shaped("the matrix", values.Size(), values.Size())
	m.Engine.Eigh(m.pushScalar(), values, vectors, x)
}

func (m *Machine) qr() {
	dst := m.tensor()
	x := m.shaped("the matrix", dst.Rows, dst.Cols)
	if x.Rows < x.Cols {
		m.fail("the matrix is %d×%d, and must be square or tall", x.Rows, x.Cols)
	}
	m.Engine.QR(m.pushScalar(), dst, x)
}
