package torch

import (
	"strings"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/sdk/proto"
)

func (e *remote) Calculate(dst engine.Scalar, function proto.Function, a, b, c engine.Number) {
	command := []any{"calculate", dst, strings.TrimPrefix(function.String(), "FUNCTION_"), exact(a)}
	switch {
	case function == proto.Function_FUNCTION_SELECT:
		command = append(command, exact(b), exact(c))
	case function >= proto.Function_FUNCTION_ADD && function <= proto.Function_FUNCTION_LESS:
		command = append(command, exact(b))
	}
	e.send(command...)
}

func (e *remote) Normal(dst tensor, seed uint64) {
	e.refuseHeld(dst)
	e.send("normal", place(dst), seed)
	e.wrote(dst)
}

func (e *remote) Reduce(op proto.Op, dst engine.Scalar, x, y tensor) {
	e.refuseHeld(x, y)
	switch op {
	case proto.Op_OP_DOT:
		e.send("dot", dst, place(x), place(y))
	case proto.Op_OP_SUM:
		e.send("sum", dst, place(x))
	default:
		e.send("max_abs", dst, place(x))
	}
}

// apart returns x, or a copy if writing dst would change it.
func (e *remote) apart(x, dst tensor) tensor {
	if x.Overlaps(dst) {
		return e.copyOf(x)
	}
	return x
}

func (e *remote) MatMul(dst, x, y tensor, a, b engine.Number, mixed bool) {
	e.refuseHeld(dst, x, y)
	e.send("matmul", place(dst), place(e.apart(x, dst)), place(e.apart(y, dst)), factor(a), factor(b), mixed)
	e.wrote(dst)
}

func (e *remote) Gram(dst, x tensor, a, b engine.Number, mixed bool) {
	x = e.apart(x, dst)
	e.MatMul(dst, x, x.Transposed(), a, b, mixed)
}

func (e *remote) Invert(ok engine.Scalar, dst, x tensor) {
	e.send("invert", ok, place(dst), place(x))
	e.wrote(dst)
}

func (e *remote) Eigh(ok engine.Scalar, values, vectors, x tensor) {
	e.send("eigh", ok, place(values), place(vectors), place(x))
	e.wrote(values, vectors)
}

func (e *remote) QR(ok engine.Scalar, q, x tensor) {
	e.send("qr", ok, place(q), place(x))
	e.wrote(q)
}
