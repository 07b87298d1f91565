package sdk

import (
	"slices"

	"github.com/optzoo/optzoo/sdk/proto"
)

// The Python SDK has the same algorithm. The tests of both hold them to testdata/formulas.txt.

// Assign does t ← x, as if all of x were computed first, and returns t. State is written once,
// so a 16-bit task rounds it once. Each of these is one command, and needs no temporary:
//
//	a·X + b·Y     a·W + b·X⊙Y     a·t + b·XY     a·t + b·XXᵀ     X / (√(a·V) + ε)
func (t Tensor) Assign(x Operand) Tensor { return t.assign(nodeOf(x)) }

// Eval computes e into a new temporary.
func (e Expr) Eval() Tensor { return e.host().empty(e.rows, e.cols).assign(e.node) }

func (n *node) host() *Host {
	switch {
	case n.op == opTensor:
		return n.tensor.owner()
	case n.x.op == opNumber:
		return n.y.host()
	}
	return n.x.host()
}

func (t Tensor) assign(n *node) Tensor {
	switch n.op {
	case opTensor:
		return t.Set(n.tensor)
	case opNumber:
		return t.Fill(n.number)
	case opSum:
		return t.assignSum(n)
	case opScale:
		if n.x.isProduct() && t.fits(n) {
			return t.accumulate(0, n.number, n.x)
		}
		return t.apply(n.op, t.compute(n.x), n.number, 0)
	case proto.Op_OP_MATMUL, proto.Op_OP_GRAM:
		return t.accumulate(0, 1, n)
	case proto.Op_OP_POW:
		return t.apply(n.op, t.compute(n.x), n.number)
	case proto.Op_OP_DIV:
		if by := n.y; by.op == opSum && !by.subtracts && by.x.op == proto.Op_OP_SQRT && by.y.op == opNumber {
			a, v := by.x.x.scaling()
			return t.apply(proto.Op_OP_DIV_SQRT, t.compute(n.x, v), a, by.y.number)
		}
	}
	if n.y == nil {
		return t.apply(n.op, t.compute(n.x))
	}
	return t.apply(n.op, t.compute(n.x, n.y))
}

func (t Tensor) assignSum(sum *node) Tensor {
	a, x := sum.x.scaling()
	b, y := sum.y.scaling()
	if y.op == opNumber {
		b = y.number
	}
	if sum.subtracts {
		b = negated(b)
	}
	switch {
	case y.op == opNumber:
		return t.apply(proto.Op_OP_AFFINE, t.compute(sum.x), 1, b)
	case y.op == proto.Op_OP_MUL:
		in := t.compute(x, y.x, y.y)
		return t.apply(proto.Op_OP_MUL_ADD, []Tensor{in[1], in[2], in[0]}, b, a)
	case y.isProduct() && t.fits(y) && x.op == opTensor && x.tensor == t:
		return t.accumulate(a, b, y)
	case y.op == proto.Op_OP_MATMUL && t.fits(y) && t.temporary && !y.reads(t):
		return t.assign(x).accumulate(a, b, y)
	}
	return t.apply(proto.Op_OP_COMBINE, t.compute(x, y), a, b)
}

// scaling reads n as a·x.
func (n *node) scaling() (a Number, x *node) {
	if n.op == opScale {
		return n.number, n.x
	}
	return 1, n
}

func (n *node) isProduct() bool { return n.op == proto.Op_OP_MATMUL || n.op == proto.Op_OP_GRAM }

// accumulate does t ← keep·t + a·product. For a Gram matrix, t is symmetric.
func (t Tensor) accumulate(keep, a Number, product *node) Tensor {
	t.mustBe("the product's place", product.rows, product.cols)
	out, op, x := &t.host.out, product.op, t.host.tensorOf(product.x)
	if product.inBFloat16 {
		op = roundedProducts[op]
	}
	if product.op == proto.Op_OP_GRAM {
		out.emit(op, t.handle, x.operand(), out.number(a), out.number(keep))
	} else {
		out.emit(op, t.handle, x.operand(), t.host.tensorOf(product.y).operand(), out.number(a), out.number(keep))
	}
	return t
}

var roundedProducts = map[proto.Op]proto.Op{
	proto.Op_OP_MATMUL: proto.Op_OP_MATMUL_BFLOAT16, proto.Op_OP_GRAM: proto.Op_OP_GRAM_BFLOAT16,
}

// compute gives the operands of a command that writes t. The first is computed last, and in t itself if that can be spared.
func (t Tensor) compute(operands ...*node) []Tensor {
	h, first := t.owner(), operands[0]
	tensors := make([]Tensor, len(operands))
	inPlace := first.x != nil && t.fits(first) && t.temporary
	for i, n := range operands {
		if earlier := slices.Index(operands, n); earlier < i {
			tensors[i] = tensors[earlier]
		} else if i > 0 {
			tensors[i] = h.tensorOf(n)
			inPlace = inPlace && tensors[i].origin != t.origin
		}
	}
	if inPlace {
		tensors[0] = t.assign(first)
	} else {
		tensors[0] = h.tensorOf(first)
	}
	for i, n := range operands {
		if n == first {
			tensors[i] = tensors[0]
		}
	}
	return tensors
}

func (h *Host) tensorOf(n *node) Tensor {
	switch n.op {
	case opTensor:
		return n.tensor
	case opNumber:
		return h.empty(1, 1).Fill(n.number)
	}
	return h.empty(n.rows, n.cols).assign(n)
}

func (t Tensor) fits(n *node) bool { return t.rows == n.rows && t.cols == n.cols }

func (n *node) reads(t Tensor) bool {
	return n != nil && (n.op == opTensor && n.tensor.origin == t.origin || n.x.reads(t) || n.y.reads(t))
}

func negated(n Number) Number {
	switch n := n.(type) {
	case Scalar:
		return n.Neg()
	case int:
		return -n
	}
	return -n.(float64)
}
