package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/internal/usage"
)

// expansion is how much wider a transformer's dense network is inside.
const expansion = 4

// addTransformer adds a pre-norm block:
//
//	x ← x + dropout(proj(attention(qkv(norm1(x)))))
//	x ← x + dropout(down(gelu(up(norm2(x)))))
func addTransformer(b *builder, name string, s *settings) error {
	heads, p := s.integer("heads", required, 1, MaxWidth), s.probability("dropout", 0)
	if err := s.check(); err != nil {
		return err
	}
	in, width := b.head, b.head.channels
	if !in.sequence {
		return usage.Errorf("it takes a sequence, but gets %v; it needs a task with text and context, and an embedding before it", in.shape)
	}
	if width%heads != 0 {
		return usage.Errorf("heads is %d, but it gets %v; want a divisor of %d", heads, in.shape, width)
	}
	b.startStage()

	b.layerNorm(name + ".norm1")
	b.emit(b.linear(name+".qkv", 3*width, false))
	b.emit(step{op: attention{positions: in.positions(), heads: heads, headWidth: width / heads}, out: in.shape})
	b.emit(b.linear(name+".proj", width, false))
	b.dropout(p)
	b.join(in)

	middle := b.head
	b.layerNorm(name + ".norm2")
	b.emit(b.linear(name+".up", expansion*width, false))
	down := b.linear(name+".down", width, false)
	down.op = geluLinear{down.op.(linear)}
	b.emit(down)
	b.dropout(p)
	b.join(middle)
	return nil
}

// attention is causal self-attention, on the queries, keys and values of each position.
type attention struct{ positions, heads, headWidth int }

func (a attention) describe(f *frame) kernel.Attention {
	return kernel.Attention{Sequences: f.rows, Positions: a.positions, Heads: a.heads, HeadWidth: a.headWidth, QKV: f.x}
}

func (a attention) forward(f *frame) bool {
	f.work.pool.Attend(a.describe(f), f.y)
	return false
}

func (a attention) backward(f *frame, dy, _, dx []float32) {
	f.work.pool.AttendBackward(a.describe(f), dy, dx)
}

func (a attention) tangent(f *frame, _, dx, dy []float32) {
	f.work.pool.AttendTangent(a.describe(f), dy, dx)
}
