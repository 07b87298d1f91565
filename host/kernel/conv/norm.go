package conv

import "math"

// Epsilon is added to the variance, as in PyTorch.
const Epsilon = 1e-5

// Norm describes one application of batch-norm to a Rows × len(Weight) matrix, a column to a channel:
//
//	Y = relu(Weight·(X − Mean)/√(Variance + Epsilon) + Bias + residual)
//
// For images, Rows counts the pixels of the whole batch. Give the derivatives the same value as Normalize.
type Norm struct {
	Rows         int
	X, Y         []float32 // the derivatives read Y only under ReLU
	Weight, Bias []float32
	// Mean and Variance are those of the batch, which Normalize writes (the variance is the biased
	// one). Under Eval they are the running statistics, and are only read.
	Mean, Variance []float32
	Eval, ReLU     bool
}

// Normalize computes n.Y, and in training n.Mean and n.Variance. residual may be nil, or n.Y itself.
func (e *Engine) Normalize(n Norm, residual []float32) {
	channels := len(n.Weight)
	for c := range channels {
		if !n.Eval {
			mean := n.mean(c, func(i int) float64 { return float64(n.X[i]) })
			n.Mean[c] = float32(mean)
			n.Variance[c] = float32(n.mean(c, func(i int) float64 { return (float64(n.X[i]) - mean) * (float64(n.X[i]) - mean) }))
		}
		for i := c; i < n.Rows*channels; i += channels {
			y := n.Weight[c]*float32(n.standard(c, i)) + n.Bias[c] + at(residual, i)
			if n.ReLU {
				y = max(y, 0)
			}
			n.Y[i] = y
		}
	}
}

// NormalizeBackward computes the gradients of the input, the residual, the weight and the bias from
// the output's, dy. Any of the four may be nil. Either dx or dResidual may be dy itself.
func (e *Engine) NormalizeBackward(n Norm, dx, dResidual, dWeight, dBias, dy []float32) {
	channels := len(n.Weight)
	for c := range channels {
		mean := n.mean(c, func(i int) float64 { return n.masked(i, dy[i]) })
		slope := n.mean(c, func(i int) float64 { return n.masked(i, dy[i]) * n.standard(c, i) })
		if dWeight != nil {
			dWeight[c] = float32(slope * float64(n.Rows))
		}
		if dBias != nil {
			dBias[c] = float32(mean * float64(n.Rows))
		}
		if n.Eval {
			mean, slope = 0, 0
		}
		for i := c; i < n.Rows*channels; i += channels {
			g := n.masked(i, dy[i])
			if dResidual != nil {
				dResidual[i] = float32(g)
			}
			if dx != nil {
				dx[i] = n.Weight[c] * float32(n.inverseDeviation(c)*(g-mean-slope*n.standard(c, i)))
			}
		}
	}
}

// NormalizeTangent computes the output's tangent dy from those of the input, the residual, the weight
// and the bias. Any of the four may be nil, for zero. dy may be dx or dResidual itself.
func (e *Engine) NormalizeTangent(n Norm, dy, dx, dResidual, dWeight, dBias []float32) {
	channels := len(n.Weight)
	for c := range channels {
		mean := n.mean(c, func(i int) float64 { return float64(at(dx, i)) })
		slope := n.mean(c, func(i int) float64 { return float64(at(dx, i)) * n.standard(c, i) })
		if n.Eval {
			mean, slope = 0, 0
		}
		for i := c; i < n.Rows*channels; i += channels {
			t := n.Weight[c] * float32(n.inverseDeviation(c)*(float64(at(dx, i))-mean-slope*n.standard(c, i)))
			dy[i] = float32(n.masked(i, t+at(dWeight, c)*float32(n.standard(c, i))+at(dBias, c)+at(dResidual, i)))
		}
	}
}

func (n *Norm) mean(c int, term func(i int) float64) float64 {
	var sum float64
	for row := range n.Rows {
		sum += term(row*len(n.Weight) + c)
	}
	return sum / float64(n.Rows)
}

func (n *Norm) inverseDeviation(c int) float64 { return 1 / math.Sqrt(float64(n.Variance[c])+Epsilon) }

func (n *Norm) standard(c, i int) float64 { return float64(n.X[i]-n.Mean[c]) * n.inverseDeviation(c) }

func (n *Norm) masked(i int, v float32) float64 {
	if n.ReLU && n.Y[i] <= 0 {
		return 0
	}
	return float64(v)
}

// at reads a slice for which nil stands for zeros.
func at(x []float32, i int) float32 {
	if x == nil {
		return 0
	}
	return x[i]
}
