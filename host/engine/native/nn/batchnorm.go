package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
	"github.com/optzoo/optzoo/host/task/model"
)

// statisticsMomentum is the weight of a new batch in the running statistics.
const statisticsMomentum = 0.1

// batchNorm's frame saves the mean and variance that it used.
type batchNorm model.BatchNorm

// halves splits a weight from its bias, or a mean from its variance. Both are nil for nil.
func halves(pair []float32) (first, second []float32) {
	return pair[:len(pair)/2], pair[len(pair)/2:]
}

func (n batchNorm) describe(f *frame, rectify bool) conv.Norm {
	norm := conv.Norm{Rows: len(f.x) / n.Channels, X: f.x, Y: f.y, Eval: f.mode.Eval, ReLU: rectify}
	norm.Weight, norm.Bias = halves(f.w)
	norm.Mean, norm.Variance = halves(f.saved)
	return norm
}

func (n batchNorm) running(f *frame) []float32 { return f.mode.Buffers[n.Statistics:][:2*n.Channels] }

func (n batchNorm) forward(f *frame) bool {
	f.saved = sized(f.saved, 2*n.Channels)
	if f.mode.Eval {
		copy(f.saved, n.running(f))
	}
	norm := n.describe(f, f.Activation == model.ReLU)
	skipped := f.skipped
	if !fusible(f.Activation) {
		skipped = nil // the pass adds it, before it applies the activation
	}
	f.work.images.Normalize(norm, skipped)
	if f.mode.Track && !f.mode.Eval {
		n.track(f, norm)
	}
	return fusible(f.Activation)
}

// track moves the running statistics toward the batch's mean and unbiased variance.
func (n batchNorm) track(f *frame, norm conv.Norm) {
	const rate = statisticsMomentum
	mean, variance := halves(n.running(f))
	kernel.Axpby(mean, 1-rate, mean, rate, norm.Mean)
	if norm.Rows > 1 { // one value says nothing about the variance
		kernel.Axpby(variance, 1-rate, variance, rate*float32(norm.Rows)/float32(norm.Rows-1), norm.Variance)
	}
}

func (n batchNorm) backward(f *frame, dy, dw, dx []float32) { n.backwardFused(f, dy, dw, dx, nil) }

func (n batchNorm) backwardFused(f *frame, dy, dw, dx, dSkip []float32) {
	dWeight, dBias := halves(dw)
	f.work.images.NormalizeBackward(n.describe(f, f.Activation == model.ReLU), dx, dSkip, dWeight, dBias, dy)
}

func (n batchNorm) tangent(f *frame, dw, dx, dy []float32) {
	dWeight, dBias := halves(dw)
	f.work.images.NormalizeTangent(n.describe(f, false), dy, dx, nil, dWeight, dBias)
}
