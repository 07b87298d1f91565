package sdk

import (
	"fmt"
	"reflect"

	"github.com/optzoo/optzoo/sdk/proto"
)

// Operand is a [Tensor], an [Expr] or a [Number].
type Operand = any

// Expr is a formula over tensors that has not been computed. It changes nothing, and reads its
// tensors only when [Tensor.Assign] or [Expr.Eval] computes it. Element by element, a number,
// or an operand with one row or one column, is repeated to fit the other.
type Expr struct{ *node }

// node is a tensor or a number, or else an operation on x and y.
type node struct {
	op         proto.Op
	x, y       *node
	tensor     Tensor
	number     Number // also a scaling's factor, and a power's exponent
	subtracts  bool   // of a sum
	inBFloat16 bool   // of a product
	rows, cols int    // 0 for a number
}

// The operations that are more, or less, than one command.
const (
	opTensor, opNumber = proto.Op_OP_COPY, proto.Op_OP_FILL
	opScale, opSum     = proto.Op_OP_AFFINE, proto.Op_OP_COMBINE
)

func nodeOf(x Operand) *node {
	switch x := x.(type) {
	case Tensor:
		return x.leaf()
	case Expr:
		return x.node
	}
	return &node{op: opNumber, number: numberOf(x)}
}

// numberOf copies a number, or gives nil for a formula. That no Operand is itself kept spares each one an allocation.
func numberOf(x Operand) Number {
	switch x := x.(type) {
	case Tensor, Expr:
		return nil
	case float64:
		return x
	case int:
		return x
	case Scalar:
		return x
	}
	panic("sdk: an Operand is a Tensor, an Expr, a float64, an int or a Scalar, not a " + fmt.Sprint(reflect.TypeOf(x)))
}

func (t Tensor) leaf() *node {
	t.operand()
	return &node{op: opTensor, tensor: t, rows: t.rows, cols: t.cols}
}

func unary(op proto.Op, x Operand, number Number) Expr {
	of := nodeOf(x)
	if of.op == opNumber {
		panic("sdk: this function is for tensors; a Scalar has a method of its own")
	}
	return Expr{&node{op: op, x: of, number: number, rows: of.rows, cols: of.cols}}
}

func binary(op proto.Op, x, y *node) Expr {
	fit := func(a, b int) bool { return a == b || min(a, b) <= 1 }
	if x.op == opNumber && y.op == opNumber {
		panic("sdk: this function is for tensors; a Scalar has a method of its own")
	} else if !fit(x.rows, y.rows) || !fit(x.cols, y.cols) {
		panic(fmt.Sprintf("sdk: a %d×%d tensor doesn't fit a %d×%d one, element by element", y.rows, y.cols, x.rows, x.cols))
	}
	return Expr{&node{op: op, x: x, y: y, rows: max(x.rows, y.rows), cols: max(x.cols, y.cols)}}
}

// Plus is e + x.
func (e Expr) Plus(x Operand) Expr { return binary(opSum, e.node, nodeOf(x)) }

// Minus is e − x.
func (e Expr) Minus(x Operand) Expr {
	difference := e.Plus(x)
	difference.subtracts = true
	return difference
}

// Times is x·e for a number, and otherwise e⊙x, element by element.
func (e Expr) Times(x Operand) Expr {
	if a := numberOf(x); a != nil {
		return unary(opScale, e, a)
	}
	return binary(proto.Op_OP_MUL, e.node, nodeOf(x))
}

// Over is e / x, element by element.
func (e Expr) Over(x Operand) Expr { return binary(proto.Op_OP_DIV, e.node, nodeOf(x)) }

// MatMul is the matrix product ex.
func (e Expr) MatMul(x Operand) Expr {
	y := nodeOf(x)
	if e.cols != y.rows {
		panic(fmt.Sprintf("sdk: a %d×%d matrix can't be multiplied by a %d×%d one", e.rows, e.cols, y.rows, y.cols))
	}
	return Expr{&node{op: proto.Op_OP_MATMUL, x: e.node, y: y, rows: e.rows, cols: y.cols}}
}

// Gram is eeᵀ, at half the cost of a general product. Where it is added to
// the tensor that is assigned, that must be symmetric.
func (e Expr) Gram() Expr {
	return Expr{&node{op: proto.Op_OP_GRAM, x: e.node, rows: e.rows, cols: e.rows}}
}

// InBFloat16 is e, which must be a MatMul or a Gram, with its two factors rounded to bfloat16. The sums and the
// result stay float32. It is up to twice as fast on a CPU with bfloat16 instructions, and a little slower elsewhere.
func (e Expr) InBFloat16() Expr {
	if !e.isProduct() {
		panic("sdk: InBFloat16 must come right after MatMul or Gram")
	}
	product := *e.node
	product.inBFloat16 = true
	return Expr{&product}
}

// Plus is t + x.
func (t Tensor) Plus(x Operand) Expr { return Expr{t.leaf()}.Plus(x) }

// Minus is t − x.
func (t Tensor) Minus(x Operand) Expr { return Expr{t.leaf()}.Minus(x) }

// Times is x·t for a number, and otherwise t⊙x, element by element.
func (t Tensor) Times(x Operand) Expr { return Expr{t.leaf()}.Times(x) }

// Over is t / x, element by element.
func (t Tensor) Over(x Operand) Expr { return Expr{t.leaf()}.Over(x) }

// MatMul is the matrix product tx.
func (t Tensor) MatMul(x Operand) Expr { return Expr{t.leaf()}.MatMul(x) }

// Gram is ttᵀ: see [Expr.Gram].
func (t Tensor) Gram() Expr { return Expr{t.leaf()}.Gram() }

// Square is x⊙x.
func Square(x Operand) Expr {
	of := nodeOf(x)
	return binary(proto.Op_OP_MUL, of, of)
}

// Sqrt is the square root of each element.
func Sqrt(x Operand) Expr { return unary(proto.Op_OP_SQRT, x, nil) }

// Abs is the absolute value of each element.
func Abs(x Operand) Expr { return unary(proto.Op_OP_ABS, x, nil) }

// Sign is −1, 0 or 1 for each element.
func Sign(x Operand) Expr { return unary(proto.Op_OP_SIGN, x, nil) }

// Exp is the exponential of each element.
func Exp(x Operand) Expr { return unary(proto.Op_OP_EXP, x, nil) }

// Log is the natural logarithm of each element.
func Log(x Operand) Expr { return unary(proto.Op_OP_LOG, x, nil) }

// Tanh is the hyperbolic tangent of each element.
func Tanh(x Operand) Expr { return unary(proto.Op_OP_TANH, x, nil) }

// Pow is each element to the power a.
func Pow(x Operand, a Number) Expr { return unary(proto.Op_OP_POW, x, a) }

// Min is the lesser of x and y, element by element.
func Min(x, y Operand) Expr { return binary(proto.Op_OP_MIN, nodeOf(x), nodeOf(y)) }

// Max is the greater of x and y, element by element.
func Max(x, y Operand) Expr { return binary(proto.Op_OP_MAX, nodeOf(x), nodeOf(y)) }

// Greater is 1 where x > y, and else 0.
func Greater(x, y Operand) Expr { return binary(proto.Op_OP_GREATER, nodeOf(x), nodeOf(y)) }
