package native

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/fuse"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// operand returns x as an input of a product that writes dst.
func (e *cpu) operand(x, dst tensor) tensor {
	if x.Overlaps(dst) || (x.RowStride != 1 && x.ColStride != 1) {
		return e.copyOf(x)
	}
	return x
}

func (e *cpu) MatMul(dst, x, y tensor, a, b engine.Number, mixed bool) {
	z := e.rowMajor(dst)
	in := [3]tensor{e.operand(x, z), e.operand(y, z)}
	e.submit(&command{kind: productCommand, mixed: mixed, Command: fuse.Command{Dst: z, In: in, Numbers: [2]engine.Number{a, b}}})
	e.store(dst, z)
}

func (e *cpu) Gram(dst, x tensor, a, b engine.Number, mixed bool) {
	z := e.rowMajor(dst)
	in := [3]tensor{e.operand(x, z)}
	e.submit(&command{kind: gramCommand, mixed: mixed, Command: fuse.Command{Dst: z, In: in, Numbers: [2]engine.Number{a, b}}})
	e.store(dst, z)
}

// factorized returns the input of a factorization, once there is room for the solver's copies of it.
func (e *cpu) factorized(x tensor) kernel.Matrix {
	const copies = 4
	e.require(max(copies*4*int64(x.Size())-e.solver.Bytes(), 0))
	return e.matrix(e.rowMajor(x))
}

func (e *cpu) Invert(ok engine.Scalar, dst, x tensor) {
	z := e.rowMajor(dst)
	e.report(ok, e.solver.CholeskyInverse(e.matrix(z), e.factorized(x)))
	e.store(dst, z)
}

func (e *cpu) Eigh(ok engine.Scalar, values, vectors, x tensor) {
	lambda, q := e.compact(values), e.rowMajor(vectors)
	e.report(ok, e.solver.Eigh(e.Load(lambda), e.matrix(q), e.factorized(x)))
	e.store(values, lambda)
	e.store(vectors, q)
}

func (e *cpu) QR(ok engine.Scalar, dst, x tensor) {
	q := e.rowMajor(dst)
	e.report(ok, e.solver.QR(e.matrix(q), e.factorized(x)))
	e.store(dst, q)
}

func (e *cpu) report(ok engine.Scalar, succeeded bool) {
	if e.set(ok, 0); succeeded {
		e.set(ok, 1)
	}
}
