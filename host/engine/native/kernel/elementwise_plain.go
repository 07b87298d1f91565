package kernel

import "math"

// The elementwise kernels in plain Go: the specification of the assembly.

func fillGo(dst []float32, a float32) {
	for i := range dst {
		dst[i] = a
	}
}

func affineGo(dst []float32, a float32, x []float32, b float32) {
	for i := range dst {
		dst[i] = a*x[i] + b
	}
}

// A compiler may fuse either product with the sum. Not inlined, it chooses once for all callers.
//
//go:noinline
func axpbyGo(dst []float32, a float32, x []float32, b float32, y []float32) {
	for i := range dst {
		dst[i] = a*x[i] + b*y[i]
	}
}

//go:noinline
func mulAddGo(dst []float32, a float32, x, y []float32, b float32, z []float32) {
	for i := range dst {
		dst[i] = a*x[i]*y[i] + b*z[i]
	}
}

func mulGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

func divGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

func minGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = min(x[i], y[i])
	}
}

func maxGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = max(x[i], y[i])
	}
}

func greaterGo(dst, x, y []float32) {
	for i := range dst {
		dst[i] = indicator(x[i] > y[i])
	}
}

func divSqrtGo(dst, x, v []float32, scale, eps float32) {
	for i := range dst {
		dst[i] = x[i] / (sqrt(scale*v[i]) + eps)
	}
}

func sqrtGo(dst, x []float32) {
	for i := range dst {
		dst[i] = sqrt(x[i])
	}
}

func absGo(dst, x []float32) {
	for i := range dst {
		dst[i] = float32(math.Abs(float64(x[i])))
	}
}

func signGo(dst, x []float32) {
	for i := range dst {
		dst[i] = sign(x[i])
	}
}

func expGo(dst, x []float32) {
	for i := range dst {
		dst[i] = float32(math.Exp(float64(x[i])))
	}
}

func logGo(dst, x []float32) {
	for i := range dst {
		dst[i] = float32(math.Log(float64(x[i])))
	}
}

func tanhGo(dst, x []float32) {
	for i := range dst {
		dst[i] = float32(math.Tanh(float64(x[i])))
	}
}

func sigmoidGo(dst, x []float32) {
	for i := range dst {
		dst[i] = float32(1 / (1 + math.Exp(-float64(x[i]))))
	}
}

func softplusGo(dst, x []float32) {
	for i := range dst {
		dst[i] = softplus(x[i])
	}
}

func reluGo(dst, x []float32) {
	for i := range dst {
		dst[i] = max(x[i], 0)
	}
}

func geluGo(dst, x []float32) {
	for i := range dst {
		dst[i], _ = gelu(x[i])
	}
}

func geluGradGo(dst, dy, x []float32) {
	for i := range dst {
		_, slope := gelu(x[i])
		dst[i] = dy[i] * slope
	}
}

func powGo(dst, x []float32, exponent, _ float32) {
	for i := range dst {
		dst[i] = float32(math.Pow(float64(x[i]), float64(exponent)))
	}
}

func reluGradGo(dst, dy, y []float32) {
	for i := range dst {
		dst[i] = reluGrad(dy[i], y[i])
	}
}

func tanhGradGo(dst, dy, y []float32) {
	for i := range dst {
		dst[i] = dy[i] * (1 - y[i]) * (1 + y[i])
	}
}

func sigmoidGradGo(dst, dy, y []float32) {
	for i := range dst {
		dst[i] = dy[i] * y[i] * (1 - y[i])
	}
}

func indicator(holds bool) float32 {
	if holds {
		return 1
	}
	return 0
}

func sqrt(x float32) float32 {
	return float32(math.Sqrt(float64(x)))
}

func sign(x float32) float32 {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return x
}

// softplus is arranged so that the exponential never overflows.
func softplus(x float32) float32 {
	wide := float64(x)
	return float32(max(wide, 0) + math.Log1p(math.Exp(-math.Abs(wide))))
}

func gelu(x float32) (value, slope float32) {
	const linear = 2 * math.Sqrt2 / math.SqrtPi
	const cubic = 0.044715 * linear
	wide := float64(x)
	sigma := 1 / (1 + math.Exp(-wide*(linear+cubic*wide*wide)))
	return float32(wide * sigma), float32(sigma + wide*sigma*(1-sigma)*(linear+3*cubic*wide*wide))
}

func reluGrad(dy, y float32) float32 {
	if y <= 0 {
		return 0
	}
	return dy
}
