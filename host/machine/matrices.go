package machine

import "github.com/optzoo/optzoo/host/kernel"

// factor returns x as an input of a product that writes dst.
func (m *Machine) factor(x, dst tensor) kernel.Matrix {
	if x.overlaps(dst) || (x.rowStride != 1 && x.colStride != 1) {
		x = m.copyOf(x)
	}
	return m.matrix(x)
}

func (m *Machine) matMul() {
	dst, x := m.tensor(), m.tensor()
	y := m.shaped("the right factor", x.cols, dst.cols)
	if x.rows != dst.rows {
		m.fail("the left factor has %d rows, and the product %d", x.rows, dst.rows)
	}
	a, b := float32(m.number()), float32(m.number())
	z := m.rowMajor(dst)
	m.Pool.Gemm(a, m.factor(x, z), m.factor(y, z), b, m.matrix(z))
	m.store(dst, z)
}

func (m *Machine) gram() {
	dst, x := m.square("the product"), m.tensor()
	if x.rows != dst.rows {
		m.fail("the factor has %d rows, and the product %d", x.rows, dst.rows)
	}
	a, b := float32(m.number()), float32(m.number())
	z := m.rowMajor(dst)
	m.Pool.Syrk(a, m.factor(x, z), b, m.matrix(z))
	m.store(dst, z)
}

func (m *Machine) square(what string) tensor {
	t := m.tensor()
	if t.rows != t.cols {
		m.fail("%s is %d×%d, and must be square", what, t.rows, t.cols)
	}
	return t
}

// factorized returns the input of a factorization, once there is room for the solver's copies of it.
func (m *Machine) factorized(x tensor) kernel.Matrix {
	const copies = 4
	m.require(max(copies*4*int64(x.size())-m.solver.Bytes(), 0))
	return m.matrix(m.rowMajor(x))
}

func (m *Machine) invert() {
	dst := m.square("the inverse")
	x := m.shaped("the matrix", dst.rows, dst.cols)
	z := m.rowMajor(dst)
	m.pushScalar(truth(m.solver.CholeskyInverse(m.matrix(z), m.factorized(x))))
	m.store(dst, z)
}

func (m *Machine) eigh() {
	values := m.tensor()
	vectors := m.shaped("the matrix of vectors", values.size(), values.size())
	x := m.shaped("the matrix", values.size(), values.size())
	lambda, q := m.compact(values), m.rowMajor(vectors)
	m.pushScalar(truth(m.solver.Eigh(m.floats(lambda), m.matrix(q), m.factorized(x))))
	m.store(values, lambda)
	m.store(vectors, q)
}

func (m *Machine) qr() {
	dst := m.tensor()
	x := m.shaped("the matrix", dst.rows, dst.cols)
	if x.rows < x.cols {
		m.fail("the matrix is %d×%d, and must be square or tall", x.rows, x.cols)
	}
	q := m.rowMajor(dst)
	m.pushScalar(truth(m.solver.QR(m.matrix(q), m.factorized(x))))
	m.store(dst, q)
}
