package engine

import "github.com/optzoo/optzoo/sdk/proto"

// Operands counts an elementwise command's operands, after its destination.
type Operands struct{ Tensors, Numbers int }

var elementwise = [...]Operands{
	proto.Op_OP_FILL: {0, 1}, proto.Op_OP_COPY: {1, 0}, proto.Op_OP_AFFINE: {1, 2}, proto.Op_OP_POW: {1, 1},
	proto.Op_OP_COMBINE: {2, 2}, proto.Op_OP_MUL_ADD: {3, 2}, proto.Op_OP_DIV_SQRT: {2, 2},
	proto.Op_OP_MUL: {2, 0}, proto.Op_OP_DIV: {2, 0}, proto.Op_OP_MIN: {2, 0}, proto.Op_OP_MAX: {2, 0}, proto.Op_OP_GREATER: {2, 0},
	proto.Op_OP_SQRT: {1, 0}, proto.Op_OP_ABS: {1, 0}, proto.Op_OP_SIGN: {1, 0},
	proto.Op_OP_EXP: {1, 0}, proto.Op_OP_LOG: {1, 0}, proto.Op_OP_TANH: {1, 0},
}

// OperandsOf is zero for an operation that is not elementwise.
func OperandsOf(op proto.Op) Operands {
	if int(op) >= len(elementwise) {
		return Operands{}
	}
	return elementwise[op]
}
