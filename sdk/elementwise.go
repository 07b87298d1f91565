package sdk

import (
	"fmt"

	"github.com/optzoo/optzoo/sdk/proto"
)

// apply emits an elementwise command that writes t. An input with one row or
// one column is repeated to fit.
func (t Tensor) apply(op proto.Op, inputs []Tensor, numbers ...Number) Tensor {
	operands := append(make([]int, 0, 6), t.operand())
	for _, x := range inputs {
		operands = append(operands, x.operand())
		if (x.rows != t.rows && x.rows != 1) || (x.cols != t.cols && x.cols != 1) {
			panic(fmt.Sprintf("sdk: a %v tensor doesn't fit a %v one, element by element", x, t))
		}
	}
	for _, n := range numbers {
		operands = append(operands, t.host.out.number(n))
	}
	t.host.out.emit(op, operands...)
	return t
}

// Fill sets every element to a.
func (t Tensor) Fill(a Number) Tensor { return t.apply(proto.Op_OP_FILL, nil, a) }

// Set does t ← x. Here and in the other elementwise methods, an argument with
// one row or one column is repeated to fit t.
func (t Tensor) Set(x Tensor) Tensor { return t.apply(proto.Op_OP_COPY, []Tensor{x}) }

// SetIdentity sets the diagonal to 1 and the rest to 0.
func (t Tensor) SetIdentity() Tensor {
	t.Fill(0).Diagonal().Fill(1)
	return t
}

// SetScaled does t ← a·x.
func (t Tensor) SetScaled(a Number, x Tensor) Tensor {
	return t.apply(proto.Op_OP_AFFINE, []Tensor{x}, a, 0)
}

// SetCombined does t ← a·x + b·y.
func (t Tensor) SetCombined(a Number, x Tensor, b Number, y Tensor) Tensor {
	return t.apply(proto.Op_OP_COMBINE, []Tensor{x, y}, a, b)
}

// SetOverRoot does t ← x / (√(a·v) + eps), the last step of Adam and its kin.
func (t Tensor) SetOverRoot(x Tensor, a Number, v Tensor, eps Number) Tensor {
	return t.apply(proto.Op_OP_DIV_SQRT, []Tensor{x, v}, a, eps)
}

// Scale does t ← a·t.
func (t Tensor) Scale(a Number) Tensor { return t.SetScaled(a, t) }

// Shift does t ← t + a.
func (t Tensor) Shift(a Number) Tensor { return t.apply(proto.Op_OP_AFFINE, []Tensor{t}, 1, a) }

// Add does t ← t + x.
func (t Tensor) Add(x Tensor) Tensor { return t.AddScaled(1, x) }

// Sub does t ← t − x.
func (t Tensor) Sub(x Tensor) Tensor { return t.AddScaled(-1, x) }

// AddScaled does t ← t + a·x.
func (t Tensor) AddScaled(a Number, x Tensor) Tensor { return t.Blend(1, a, x) }

// Blend does t ← keep·t + a·x. In a 16-bit task it rounds once, where Scale and Add would twice.
func (t Tensor) Blend(keep, a Number, x Tensor) Tensor { return t.SetCombined(keep, t, a, x) }

// BlendProduct does t ← keep·t + a·x⊙y.
func (t Tensor) BlendProduct(keep, a Number, x, y Tensor) Tensor {
	return t.apply(proto.Op_OP_MUL_ADD, []Tensor{x, y, t}, a, keep)
}

// Mul does t ← t⊙x.
func (t Tensor) Mul(x Tensor) Tensor { return t.apply(proto.Op_OP_MUL, []Tensor{t, x}) }

// Div divides each element by that of x.
func (t Tensor) Div(x Tensor) Tensor { return t.apply(proto.Op_OP_DIV, []Tensor{t, x}) }

// Min keeps the lesser of each element and that of x.
func (t Tensor) Min(x Tensor) Tensor { return t.apply(proto.Op_OP_MIN, []Tensor{t, x}) }

// Max keeps the greater of each element and that of x.
func (t Tensor) Max(x Tensor) Tensor { return t.apply(proto.Op_OP_MAX, []Tensor{t, x}) }

// AtLeast raises the elements below a to a.
func (t Tensor) AtLeast(a Number) Tensor { return t.Max(t.owner().empty(1, 1).Fill(a)) }

// AtMost lowers the elements above a to a.
func (t Tensor) AtMost(a Number) Tensor { return t.Min(t.owner().empty(1, 1).Fill(a)) }

// Greater sets each element to 1 if it is greater than that of x, and else to 0.
func (t Tensor) Greater(x Tensor) Tensor { return t.apply(proto.Op_OP_GREATER, []Tensor{t, x}) }

// Square does t ← t⊙t.
func (t Tensor) Square() Tensor { return t.Mul(t) }

// Sqrt replaces each element by its square root.
func (t Tensor) Sqrt() Tensor { return t.apply(proto.Op_OP_SQRT, []Tensor{t}) }

// Abs replaces each element by its absolute value.
func (t Tensor) Abs() Tensor { return t.apply(proto.Op_OP_ABS, []Tensor{t}) }

// Sign replaces each element by −1, 0 or 1.
func (t Tensor) Sign() Tensor { return t.apply(proto.Op_OP_SIGN, []Tensor{t}) }

// Exp replaces each element by its exponential.
func (t Tensor) Exp() Tensor { return t.apply(proto.Op_OP_EXP, []Tensor{t}) }

// Log replaces each element by its natural logarithm.
func (t Tensor) Log() Tensor { return t.apply(proto.Op_OP_LOG, []Tensor{t}) }

// Tanh replaces each element by its hyperbolic tangent.
func (t Tensor) Tanh() Tensor { return t.apply(proto.Op_OP_TANH, []Tensor{t}) }

// Pow raises each element to the power a.
func (t Tensor) Pow(a Number) Tensor { return t.apply(proto.Op_OP_POW, []Tensor{t}, a) }

// Scaled returns a·x.
func Scaled(a Number, x Tensor) Tensor { return x.blank().SetScaled(a, x) }

// Combined returns a·x + b·y.
func Combined(a Number, x Tensor, b Number, y Tensor) Tensor {
	return x.blank().SetCombined(a, x, b, y)
}

// Difference returns x − y.
func Difference(x, y Tensor) Tensor { return Combined(1, x, -1, y) }

// Hadamard returns x⊙y, in the shape of x.
func Hadamard(x, y Tensor) Tensor { return x.blank().apply(proto.Op_OP_MUL, []Tensor{x, y}) }
