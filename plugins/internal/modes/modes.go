// Package modes sees parts of θ as tensors of any order, for the optimizers that keep a
// factor for each mode: rows and columns of a matrix, or the sides of a convolution.
package modes

import "github.com/optzoo/optzoo/sdk"

// Shape holds the length of each mode. A tensor of that shape is held as a row-major matrix with
// a row for each index of its first mode. Only one of two modes may have gaps.
type Shape []int

// Rows returns the rows of the matrix that holds a tensor.
func (s Shape) Rows() int { return s[0] }

// Cols returns the columns of the matrix that holds a tensor.
func (s Shape) Cols() int { return s[1:].size() }

func (s Shape) size() int {
	size := 1
	for _, length := range s {
		size *= length
	}
	return size
}

func (s Shape) matrix(x sdk.Tensor) sdk.Tensor { return withRows(x, s.Rows()) }

// Unfold returns x with a row for each index of a mode. For a matrix G, that is G or Gᵀ.
func (s Shape) Unfold(x sdk.Tensor, mode int) sdk.Tensor {
	switch mode {
	case 0:
		return x
	case len(s) - 1:
		return withRows(x, s[:mode].size()).T()
	}
	return withRows(withRows(x, s[:mode].size()).T().Clone(), s[mode])
}

// Factors gives the matrix of a mode, or false for a mode that stays as it is. A single row stands for a diagonal matrix.
type Factors func(mode int) (sdk.Tensor, bool)

// Multiply returns x with each mode multiplied by a matrix. For a matrix X and the
// factors P and Q, that is PᵀXQ. With no factors at all, it may be x itself.
func (s Shape) Multiply(x sdk.Tensor, factor Factors) sdk.Tensor {
	return computed(s.Product(x, factor))
}

// Product is [Shape.Multiply] for a result that will be assigned. A matrix's last product
// is left as a formula, and so is computed in its place.
func (s Shape) Product(x sdk.Tensor, factor Factors) sdk.Operand {
	if len(s) != 2 {
		return s.multiplyInTurn(x, factor)
	}
	P, left := factor(0)
	Q, right := factor(1)
	switch {
	case left && right:
		return timesLeft(P, timesRight(x, Q).Eval())
	case left:
		return timesLeft(P, x)
	case right:
		return timesRight(x, Q)
	}
	return x
}

// multiplyInTurn moves the first mode to the end in each round, so the last one restores the order.
func (s Shape) multiplyInTurn(x sdk.Tensor, factor Factors) sdk.Tensor {
	for mode, length := range s {
		x = withRows(x, length).T()
		if by, ok := factor(mode); ok {
			x = timesRight(x, by).Eval()
		} else {
			x = x.Clone()
		}
	}
	return s.matrix(x)
}

// timesLeft is Pᵀx.
func timesLeft(P, x sdk.Tensor) sdk.Expr {
	if P.Rows() < P.Cols() {
		return x.Times(P.T())
	}
	return P.T().MatMul(x)
}

// timesRight is xQ.
func timesRight(x, Q sdk.Tensor) sdk.Expr {
	if Q.Rows() < Q.Cols() {
		return x.Times(Q)
	}
	return x.MatMul(Q)
}

// RowSums returns the sum of each row of x, as a column.
func RowSums(h *sdk.Host, x sdk.Tensor) sdk.Tensor {
	return sdk.MatMul(x, h.Zeros(x.Cols(), 1).Fill(1))
}

func withRows(x sdk.Tensor, rows int) sdk.Tensor {
	if x.Rows() == rows {
		return x
	}
	return x.Reshape(rows, x.Size()/rows)
}

func computed(x sdk.Operand) sdk.Tensor {
	if formula, pending := x.(sdk.Expr); pending {
		return formula.Eval()
	}
	return x.(sdk.Tensor)
}
