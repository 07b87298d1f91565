package kernel

import "math"

// The elementwise kernels run on one thread, over len(dst) elements. dst may be
// the same slice as an input, but must not overlap one otherwise. An element's
// result does not depend on where in the slice it lies. NaN propagates.

// Fill sets every element to a.
func Fill(dst []float32, a float32) {
	active.fill(dst, a)
}

// Affine computes a·x + b.
func Affine(dst []float32, a float32, x []float32, b float32) {
	active.affine(dst, a, x[:len(dst)], b)
}

// Axpby computes a·x + b·y.
func Axpby(dst []float32, a float32, x []float32, b float32, y []float32) {
	active.axpby(dst, a, x[:len(dst)], b, y[:len(dst)])
}

// MulAdd computes a·x·y + b·z.
func MulAdd(dst []float32, a float32, x, y []float32, b float32, z []float32) {
	active.mulAdd(dst, a, x[:len(dst)], y[:len(dst)], b, z[:len(dst)])
}

// Mul computes x·y.
func Mul(dst, x, y []float32) {
	active.mul(dst, x[:len(dst)], y[:len(dst)])
}

// Div computes x / y.
func Div(dst, x, y []float32) {
	active.div(dst, x[:len(dst)], y[:len(dst)])
}

// Min computes the lesser of x and y.
func Min(dst, x, y []float32) {
	active.min(dst, x[:len(dst)], y[:len(dst)])
}

// Max computes the greater of x and y.
func Max(dst, x, y []float32) {
	active.max(dst, x[:len(dst)], y[:len(dst)])
}

// Greater computes 1 where x > y, and 0 elsewhere, also where either is NaN.
func Greater(dst, x, y []float32) {
	active.greater(dst, x[:len(dst)], y[:len(dst)])
}

// DivSqrt computes x / (√(scale·v) + eps).
func DivSqrt(dst, x, v []float32, scale, eps float32) {
	active.divSqrt(dst, x[:len(dst)], v[:len(dst)], scale, eps)
}

// Sqrt computes √x.
func Sqrt(dst, x []float32) {
	active.sqrt(dst, x[:len(dst)])
}

// Abs computes |x|.
func Abs(dst, x []float32) {
	active.abs(dst, x[:len(dst)])
}

// Sign computes 1 where x > 0, −1 where x < 0, and x itself for zero and NaN.
func Sign(dst, x []float32) {
	active.sign(dst, x[:len(dst)])
}

// Exp computes eˣ.
func Exp(dst, x []float32) {
	active.exp(dst, x[:len(dst)])
}

// Log computes the natural logarithm of x.
func Log(dst, x []float32) {
	active.log(dst, x[:len(dst)])
}

// Tanh computes the hyperbolic tangent of x.
func Tanh(dst, x []float32) {
	active.tanh(dst, x[:len(dst)])
}

// Sigmoid computes 1 / (1 + e⁻ˣ).
func Sigmoid(dst, x []float32) {
	active.sigmoid(dst, x[:len(dst)])
}

// Softplus computes log(1 + eˣ).
func Softplus(dst, x []float32) {
	active.softplus(dst, x[:len(dst)])
}

// Relu computes max(x, 0).
func Relu(dst, x []float32) {
	active.relu(dst, x[:len(dst)])
}

// Gelu computes x·σ(u) with u = √(8/π)·(x + 0.044715·x³), which is GELU in its tanh form.
func Gelu(dst, x []float32) {
	active.gelu(dst, x[:len(dst)])
}

// maxExponent is where Pow leaves the vector kernel, whose error grows with the exponent.
const maxExponent = 8

// Pow raises x to a power, with the special cases of [math.Pow].
func Pow(dst, x []float32, exponent float32) {
	x = x[:len(dst)]
	switch size := math.Abs(float64(exponent)); {
	case exponent == 1:
		copy(dst, x)
	case exponent == 2:
		active.mul(dst, x, x)
	case size > 0 && size <= maxExponent:
		active.pow(dst, x, exponent, float32(math.Pow(-1, float64(exponent))))
	default:
		powGo(dst, x, exponent, 0)
	}
}

// ReluGrad computes 0 where the activation's output y is at most 0, and dy elsewhere.
func ReluGrad(dst, dy, y []float32) {
	active.reluGrad(dst, dy[:len(dst)], y[:len(dst)])
}

// TanhGrad computes dy·(1 − y²), where y is the activation's output.
func TanhGrad(dst, dy, y []float32) {
	active.tanhGrad(dst, dy[:len(dst)], y[:len(dst)])
}

// SigmoidGrad computes dy·y·(1 − y), where y is the activation's output.
func SigmoidGrad(dst, dy, y []float32) {
	active.sigmoidGrad(dst, dy[:len(dst)], y[:len(dst)])
}

// GeluGrad computes dy times the slope of Gelu at x, which is the activation's input.
func GeluGrad(dst, dy, x []float32) {
	active.geluGrad(dst, dy[:len(dst)], x[:len(dst)])
}

// GeluAndGrad does Gelu(y, x) and GeluGrad(d, d, x), in little more than the time of one.
func GeluAndGrad(y, d, x []float32) {
	if n := len(y); n > 0 {
		active.geluAndGrad(rowShape{rows: 1, cols: n}, y, d[:n], x[:n])
	}
}
