package kernel

import "math"

// rowKernels are the passes of softmax, the norms, SwiGLU and rotary embedding. Each goes once over the rows of its
// matrices, which have one shape. Of their other slices, largest, sums, dots, mean and deviation
// have a value for each row, and the weights and biases one for each column. The plain Go
// functions below are their specification.
type rowKernels struct {
	rowMax         func(s rowShape, largest, x []float32)
	rowSum         func(s rowShape, sums, x []float32)
	rowDot         func(s rowShape, dots, p, d []float32)
	rowSquares     func(s rowShape, sums, x, mean []float32)
	rowExp         func(s rowShape, sums, x, largest []float32)
	rowDivide      func(s rowShape, x, sums []float32)
	softmaxGrad    func(s rowShape, d, p, dots []float32)
	normalize      func(s rowShape, y, x, mean, deviation, weight, bias []float32)
	normSums       func(s rowShape, sums, dots, dWeight, dBias, dy, x, mean, deviation, weight []float32)
	normGrad       func(s rowShape, dx, dy, x, mean, deviation, weight, sums, dots []float32)
	normGradAdding func(s rowShape, dx, dy, x, mean, deviation, weight, sums, dots []float32)
	normTangent    func(s rowShape, dy, x, mean, deviation, weight, dWeight, dBias []float32)
	geluAndGrad    func(s rowShape, y, d, x []float32)

	swiglu           func(s rowShape, y, gate, x []float32)
	swigluAndGrad    func(s rowShape, y, dGate, dx, gate, x []float32)
	swigluAndTangent func(s rowShape, y, dy, dGate, dx, gate, x []float32)
	rotate           func(s rowShape, x, y, cos, sin []float32)
	rmsGrad          func(s rowShape, d, y, dots, deviation []float32)
}

var plainRowKernels = rowKernels{
	rowMax:         rowMaxGo,
	rowSum:         rowSumGo,
	rowDot:         rowDotGo,
	rowSquares:     rowSquaresGo,
	rowExp:         rowExpGo,
	rowDivide:      rowDivideGo,
	softmaxGrad:    softmaxGradGo,
	normalize:      normalizeGo,
	normSums:       normSumsGo,
	normGrad:       normGradGo,
	normGradAdding: normGradAddingGo,
	normTangent:    normTangentGo,
	geluAndGrad:    geluAndGradGo,

	swiglu:           swigluGo,
	swigluAndGrad:    swigluAndGradGo,
	swigluAndTangent: swigluAndTangentGo,
	rotate:           rotateGo,
	rmsGrad:          rmsGradGo,
}

// each visits the elements, with their row, their column and their place in a matrix.
func (s rowShape) each(visit func(i, j, at int)) {
	for i := range s.rows {
		for j := range s.cols + i*s.growth {
			visit(i, j, i*s.stride+j)
		}
	}
}

// rowMaxGo may or may not pass on a NaN in assembly. Softmax does, through rowExp.
func rowMaxGo(s rowShape, largest, x []float32) {
	fillGo(largest[:s.rows], float32(math.Inf(-1)))
	s.each(func(i, _, at int) { largest[i] = max(largest[i], x[at]) })
}

func rowSumGo(s rowShape, sums, x []float32) {
	clear(sums[:s.rows])
	s.each(func(i, _, at int) { sums[i] += x[at] })
}

func rowDotGo(s rowShape, dots, p, d []float32) {
	clear(dots[:s.rows])
	s.each(func(i, _, at int) { dots[i] += p[at] * d[at] })
}

func rowSquaresGo(s rowShape, sums, x, mean []float32) {
	clear(sums[:s.rows])
	s.each(func(i, _, at int) { sums[i] += (x[at] - mean[i]) * (x[at] - mean[i]) })
}

// rowExpGo needs a largest that no element exceeds.
func rowExpGo(s rowShape, sums, x, largest []float32) {
	clear(sums[:s.rows])
	s.each(func(i, _, at int) {
		x[at] = float32(math.Exp(float64(x[at] - largest[i])))
		sums[i] += x[at]
	})
}

func rowDivideGo(s rowShape, x, sums []float32) {
	s.each(func(i, _, at int) { x[at] /= sums[i] })
}

func softmaxGradGo(s rowShape, d, p, dots []float32) {
	s.each(func(i, _, at int) { d[at] = p[at] * (d[at] - dots[i]) })
}

func normalizeGo(s rowShape, y, x, mean, deviation, weight, bias []float32) {
	s.each(func(i, j, at int) { y[at] = (x[at]-mean[i])/deviation[i]*weight[j] + bias[j] })
}

// normSumsGo adds to dWeight and dBias.
func normSumsGo(s rowShape, sums, dots, dWeight, dBias, dy, x, mean, deviation, weight []float32) {
	clear(sums[:s.rows])
	clear(dots[:s.rows])
	s.each(func(i, j, at int) {
		normal := (x[at] - mean[i]) / deviation[i]
		sums[i] += dy[at] * weight[j]
		dots[i] += dy[at] * weight[j] * normal
		dWeight[j] += dy[at] * normal
		dBias[j] += dy[at]
	})
}

// normGradGo takes the sums and dots of normSumsGo, divided by the width.
func normGradGo(s rowShape, dx, dy, x, mean, deviation, weight, sums, dots []float32) {
	s.each(func(i, j, at int) {
		normal := (x[at] - mean[i]) / deviation[i]
		dx[at] = (dy[at]*weight[j] - sums[i] - normal*dots[i]) / deviation[i]
	})
}

func normGradAddingGo(s rowShape, dx, dy, x, mean, deviation, weight, sums, dots []float32) {
	s.each(func(i, j, at int) {
		normal := (x[at] - mean[i]) / deviation[i]
		dx[at] += (dy[at]*weight[j] - sums[i] - normal*dots[i]) / deviation[i]
	})
}

// normTangentGo finds the tangent of the normalized x in dy, and leaves there that of y.
func normTangentGo(s rowShape, dy, x, mean, deviation, weight, dWeight, dBias []float32) {
	s.each(func(i, j, at int) {
		dy[at] = dy[at]*weight[j] + (x[at]-mean[i])/deviation[i]*dWeight[j] + dBias[j]
	})
}

func geluAndGradGo(s rowShape, y, d, x []float32) {
	s.each(func(_, _, at int) {
		value, slope := gelu(x[at])
		y[at], d[at] = value, d[at]*slope
	})
}

func silu(x float32) (value, slope float32) {
	wide := float64(x)
	sigma := 1 / (1 + math.Exp(-wide))
	return float32(wide * sigma), float32(sigma + wide*sigma*(1-sigma))
}

func swigluGo(s rowShape, y, gate, x []float32) {
	s.each(func(_, _, at int) {
		value, _ := silu(gate[at])
		y[at] = value * x[at]
	})
}

// swigluAndGradGo finds the gradient of y in y.
func swigluAndGradGo(s rowShape, y, dGate, dx, gate, x []float32) {
	s.each(func(_, _, at int) {
		value, slope := silu(gate[at])
		y[at], dGate[at], dx[at] = value*x[at], slope*x[at]*y[at], value*y[at]
	})
}

func swigluAndTangentGo(s rowShape, y, dy, dGate, dx, gate, x []float32) {
	s.each(func(_, _, at int) {
		value, slope := silu(gate[at])
		y[at], dy[at] = value*x[at], slope*x[at]*dGate[at]+value*dx[at]
	})
}

func rotateGo(s rowShape, x, y, cos, sin []float32) {
	s.each(func(_, _, at int) { x[at], y[at] = x[at]*cos[at]-y[at]*sin[at], x[at]*sin[at]+y[at]*cos[at] })
}

// rmsGradGo multiplies d by the Jacobian of an RMS norm that has no weights, and gave y. It takes the means of d·y.
func rmsGradGo(s rowShape, d, y, dots, deviation []float32) {
	s.each(func(i, _, at int) { d[at] = (d[at] - y[at]*dots[i]) / deviation[i] })
}
