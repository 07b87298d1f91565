package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
	"github.com/optzoo/optzoo/host/task/layout"
	"github.com/optzoo/optzoo/internal/usage"
)

// statisticsMomentum is the weight of a new batch in the running statistics.
const statisticsMomentum = 0.1

func addBatchNorm(b *builder, name string, s *settings) error {
	if b.head.sequence {
		return usage.Errorf("on %v it would show each position the tokens after it; use layernorm", b.head.shape)
	}
	b.emit(b.batchNorm(name, b.head.shape))
	return s.check()
}

// batchNorm adds a weight and a bias, then a running mean and variance, for each channel of in.
func (b *builder) batchNorm(name string, in shape) step {
	channels := in.channels
	op := batchNorm{channels: channels, statistics: b.layout.BufferSize}
	for _, statistic := range []string{".running_mean", ".running_var"} {
		b.layout.Buffers = append(b.layout.Buffers, vectorTensor(name+statistic, b.layout.BufferSize, channels, 1))
		b.layout.BufferSize += channels
	}
	return step{op: op, params: b.weightAndBias(name, channels), out: in}
}

// weightAndBias adds the two vectors of a norm.
func (b *builder) weightAndBias(name string, channels int) span {
	both := b.vector(name+".weight", channels, 1)
	both.size += b.vector(name+".bias", channels, 0).size
	return both
}

func (b *builder) vector(name string, n int, start float32) span {
	b.nameVector(name, b.layout.Size, n, 1)
	block := Block{Name: name, Rows: n, Cols: 1, Vector: true, Positions: 1, Role: layout.Vector}
	return b.reserve(n, b.declare(block, constant(start)))
}

// batchNorm normalizes each channel. Its frame saves the mean and variance that it used.
type batchNorm struct {
	channels   int
	statistics int // the offset of its running mean and variance
}

// halves splits a weight from its bias, or a mean from its variance. Both are nil for nil.
func halves(pair []float32) (first, second []float32) {
	return pair[:len(pair)/2], pair[len(pair)/2:]
}

func (n batchNorm) describe(f *frame, rectify bool) conv.Norm {
	norm := conv.Norm{Rows: len(f.x) / n.channels, X: f.x, Y: f.y, Eval: f.mode.Eval, ReLU: rectify}
	norm.Weight, norm.Bias = halves(f.w)
	norm.Mean, norm.Variance = halves(f.saved)
	return norm
}

func (n batchNorm) running(f *frame) []float32 { return f.mode.Buffers[n.statistics:][:2*n.channels] }

func (n batchNorm) forward(f *frame) bool {
	f.saved = sized(f.saved, 2*n.channels)
	if f.mode.Eval {
		copy(f.saved, n.running(f))
	}
	norm := n.describe(f, f.activation == relu)
	skipped := f.skipped
	if !f.activation.fusible() {
		skipped = nil // the pass adds it, before it applies the activation
	}
	f.work.images.Normalize(norm, skipped)
	if f.mode.Track && !f.mode.Eval {
		n.track(f, norm)
	}
	return f.activation.fusible()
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
	f.work.images.NormalizeBackward(n.describe(f, f.activation == relu), dx, dSkip, dWeight, dBias, dy)
}

func (n batchNorm) tangent(f *frame, dw, dx, dy []float32) {
	dWeight, dBias := halves(dw)
	f.work.images.NormalizeTangent(n.describe(f, false), dy, dx, nil, dWeight, dBias)
}
