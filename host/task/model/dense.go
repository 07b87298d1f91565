package model

import "github.com/optzoo/optzoo/internal/usage"

func addLinear(b *builder, name string, s *settings) error {
	out := s.integer("out", required, 1, MaxWidth)
	bias, zero := s.boolean("bias", true), s.startsAtZero()
	if err := s.check(); err != nil {
		return err
	}
	if b.last.image {
		return usage.Errorf("it takes a flat row, but gets %v; put flatten before it", b.last.shape)
	}
	b.startStage()
	b.emit(b.zeroIf(zero, b.linear(name, out, bias)))
	return nil
}

// linear adds the parameters of a dense layer on each position of the last value.
func (b *builder) linear(name string, width int, bias bool) step {
	return b.dense(name, Linear{In: b.last.channels, Out: width, Bias: bias})
}

func (b *builder) dense(name string, op Linear) step {
	out := b.last.withChannels(op.Out)
	return step{op: op, params: b.affine(name, flat(op.In), out, op.Bias), out: out}
}

// zeroIf makes a layer's matrix start at zero.
func (b *builder) zeroIf(zero bool, layer step) step {
	if block := layer.params.Block; zero {
		b.initializers[block] = zeroed(b.initializers[block])
	}
	return layer
}

func (a Activation) add(b *builder, _ string, s *settings) error {
	b.activate(a)
	return s.check()
}

// activate fuses an activation into the node that made the last value, if that has none yet.
func (b *builder) activate(a Activation) {
	if b.last.node == NetworkInput || b.Nodes[b.last.node].Activation != NoActivation {
		b.emit(step{op: Identity{}, out: b.last.shape})
	}
	b.Nodes[b.last.node].Activation = a
}

func addGelu(b *builder, _ string, s *settings) error {
	b.emit(step{op: GELU{}, out: b.last.shape})
	return s.check()
}

func addDropout(b *builder, _ string, s *settings) error {
	b.dropout(s.probability("p", 0.5))
	return s.check()
}

func (b *builder) dropout(p float32) {
	if p > 0 {
		b.emit(step{op: Dropout{P: p}, out: b.last.shape})
	}
}
