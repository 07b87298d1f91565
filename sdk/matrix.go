package sdk

import "github.com/optzoo/optzoo/sdk/proto"

// MatMul returns the product of two or more matrices, taken from the left.
func MatMul(x, y Tensor, more ...Tensor) Tensor {
	product := x.MatMul(y)
	for _, next := range more {
		product = product.MatMul(next)
	}
	return product.Eval()
}

// Gram returns xxᵀ, at half the cost of a general product.
func Gram(x Tensor) Tensor { return x.Gram().Eval() }

// SetInverse does t ← x⁻¹ for a symmetric positive definite x, and returns 1.
// If that fails in float32 and again in float64, it leaves t alone and returns 0.
func (t Tensor) SetInverse(x Tensor) (ok Scalar) {
	x.mustBe("a matrix to invert", x.rows, x.rows)
	t.mustBe("the inverse's place", x.rows, x.rows)
	return Scalar{t.host.create(proto.Op_OP_INVERT, t.handle, x.handle)}
}

// Eigh returns the eigenvalues of a symmetric x, as an ascending column, and
// its eigenvectors, as columns. If that fails in float32 and again in float64,
// ok is 0 and both are zeros.
func Eigh(x Tensor) (values, vectors Tensor, ok Scalar) {
	x.mustBe("a matrix to decompose", x.rows, x.rows)
	values, vectors = x.host.Zeros(x.rows, 1), x.host.Zeros(x.rows, x.rows)
	return values, vectors, Scalar{x.host.create(proto.Op_OP_EIGH, values.handle, vectors.handle, x.handle)}
}

// SetOrthonormal sets t to the Q of x = QR, where x is square or tall and R's
// diagonal is not negative, and returns 1. On failure it leaves t alone and returns 0.
func (t Tensor) SetOrthonormal(x Tensor) (ok Scalar) {
	t.mustBe("the place of Q", x.rows, x.cols)
	return Scalar{t.host.create(proto.Op_OP_QR, t.handle, x.operand())}
}

// Dot returns ⟨x, y⟩, the sum of x⊙y.
func Dot(x, y Tensor) Scalar {
	y.mustBe("the second tensor of a dot product", x.rows, x.cols)
	return Scalar{y.host.create(proto.Op_OP_DOT, x.operand(), y.handle)}
}

// Norm returns ‖x‖, the Euclidean or Frobenius norm.
func Norm(x Tensor) Scalar { return Dot(x, x).Sqrt() }

// Sum returns the sum of the elements.
func Sum(x Tensor) Scalar { return Scalar{x.owner().create(proto.Op_OP_SUM, x.handle)} }

// Mean returns the mean of the elements.
func Mean(x Tensor) Scalar { return Sum(x).Over(x.Size()) }

// MaxAbs returns the greatest absolute value among the elements.
func MaxAbs(x Tensor) Scalar { return Scalar{x.owner().create(proto.Op_OP_MAX_ABS, x.handle)} }
