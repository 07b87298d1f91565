package model

import "github.com/optzoo/optzoo/internal/usage"

func addBatchNorm(b *builder, name string, s *settings) error {
	if b.last.sequence {
		return usage.Errorf("on %v it would show each position the tokens after it; use layernorm", b.last.shape)
	}
	b.emit(b.batchNorm(name, b.last.shape))
	return s.check()
}

// batchNorm adds a weight and a bias, then a running mean and variance, for each channel of in.
func (b *builder) batchNorm(name string, in shape) step {
	channels := in.channels
	op := BatchNorm{Channels: channels, Statistics: b.BufferSize}
	for _, statistic := range []string{".running_mean", ".running_var"} {
		b.Buffers = append(b.Buffers, vectorTensor(name+statistic, b.BufferSize, channels, 1))
		b.BufferSize += channels
	}
	return step{op: op, params: b.weightAndBias(name, channels), out: in}
}

func (n LayerNorm) add(b *builder, name string, s *settings) error {
	if b.last.image {
		return usage.Errorf("it takes a flat row or a sequence, but gets %v; put flatten before it, or use batchnorm", b.last.shape)
	}
	b.layerNorm(name, n)
	return s.check()
}

func (b *builder) layerNorm(name string, op LayerNorm) {
	norm := step{op: op, out: b.last.shape}
	if op.RMS {
		norm.params = b.vector(name+".weight", b.last.channels, 1)
	} else {
		norm.params = b.weightAndBias(name, b.last.channels)
	}
	b.emit(norm)
}

// weightAndBias adds the two vectors of a norm.
func (b *builder) weightAndBias(name string, channels int) Span {
	both := b.vector(name+".weight", channels, 1)
	both.Size += b.vector(name+".bias", channels, 0).Size
	return both
}

func (b *builder) vector(name string, n int, start float32) Span {
	b.nameVector(name, b.Size, n, 1)
	block := Block{Name: name, Rows: n, Cols: 1, Vector: true, Positions: 1, Role: Vector}
	return b.reserve(n, b.declare(block, constant(start)))
}
