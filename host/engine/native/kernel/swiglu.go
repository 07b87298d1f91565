package kernel

// SwiGLU writes y = silu(gate)·value, where silu(g) = g·σ(g). Its x is one row: len(y) gates, and then as many values.
func SwiGLU(y, x []float32) {
	n := len(y)
	active.swiglu(rowShape{rows: 1, cols: n}, y, x[:n], x[n:][:n])
}

// SwiGLUAndGrad takes the gradient at SwiGLU's result in y. It writes the gradient dx, and leaves the result itself in y.
func SwiGLUAndGrad(y, dx, x []float32) {
	n := len(y)
	active.swigluAndGrad(rowShape{rows: 1, cols: n}, y, dx[:n], dx[n:][:n], x[:n], x[n:][:n])
}

// SwiGLUAndTangent writes SwiGLU's result y, and its tangent dy for dx.
func SwiGLUAndTangent(y, dy, dx, x []float32) {
	n := len(y)
	active.swigluAndTangent(rowShape{rows: 1, cols: n}, y, dy[:n], dx[:n], dx[n:][:n], x[:n], x[n:][:n])
}
