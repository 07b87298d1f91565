package model

import (
	"fmt"

	"github.com/optzoo/optzoo/internal/usage"
)

// A transformer is the plan of a pre-norm block:
//
//	x ← x + dropout(proj(attention(qkv(norm1(x)))))
//	x ← x + dropout(down(activation(up(norm2(x)))))
type transformer struct {
	name           string
	heads, hidden  int
	dropout        float32
	norm           LayerNorm
	gated          bool // the activation is SwiGLU, and not GELU
	qkNorm, rotary bool
	startsAtZero   bool // in proj and down
}

func addTransformer(b *builder, name string, s *settings) error {
	t := transformer{
		name:         name,
		heads:        s.integer("heads", required, 1, MaxWidth),
		dropout:      s.probability("dropout", 0),
		norm:         LayerNorm{RMS: s.choice("norm", "layer", "layer", "rms") == "rms"},
		gated:        s.choice("mlp", "gelu", "gelu", "swiglu") == "swiglu",
		rotary:       s.choice("position", "none", "none", "rope") == "rope",
		qkNorm:       s.boolean("qk_norm", false),
		startsAtZero: s.startsAtZero(),
	}
	t.hidden = s.integer("hidden", t.defaultHidden(b.last.channels), 1, MaxWidth)
	if err := s.check(); err != nil {
		return err
	}
	in := b.last.shape
	if !in.sequence {
		return usage.Errorf("it takes a sequence, but gets %v; it needs a task with text and context, and an embedding before it", in)
	}
	if in.channels%t.heads != 0 {
		return usage.Errorf("heads is %d, but it gets %v; want a divisor of %d", t.heads, in, in.channels)
	}
	b.startStage()
	t.addAttention(b)
	t.addMLP(b)
	return nil
}

// defaultHidden gives both kinds of MLP about the same number of weights, by Llama's rule.
func (t transformer) defaultHidden(width int) int {
	const expansion, multiple = 4, 32
	if !t.gated {
		return expansion * width
	}
	return (2*expansion*width/3 + multiple - 1) / multiple * multiple
}

func (t transformer) addAttention(b *builder) {
	in := b.last
	b.layerNorm(t.name+".norm1", t.norm)
	b.emit(b.linear(t.name+".qkv", 3*in.channels, false))
	op := Attention{Positions: in.positions(), Heads: t.heads, HeadWidth: in.channels / t.heads, QKNorm: t.qkNorm, Rotary: t.rotary}
	b.emit(step{op: op, out: in.shape})
	t.endBranch(b, b.linear(t.name+".proj", in.channels, false), in)
}

func (t transformer) addMLP(b *builder) {
	in := b.last
	matrix := Linear{In: t.hidden, Out: in.channels}
	upWidth, op := t.hidden, Operation(GELULinear(matrix))
	if t.gated {
		upWidth, op = 2*t.hidden, SwiGLULinear(matrix)
	}
	b.layerNorm(t.name+".norm2", t.norm)
	b.emit(b.linear(t.name+".up", upWidth, false))
	down := b.dense(t.name+".down", matrix)
	down.op = op
	t.endBranch(b, down, in)
}

// endBranch adds an output projection's result to the value that the branch began with.
func (t transformer) endBranch(b *builder, projection step, shortcut value) {
	b.emit(b.zeroIf(t.startsAtZero, projection))
	b.dropout(t.dropout)
	b.join(shortcut)
}

// AttentionSettings spells out, for each transformer block, the keys that its weights' shapes don't show.
func (n *Network) AttentionSettings() (blocks []string) {
	for _, node := range n.Nodes {
		if op, ok := node.Op.(Attention); ok {
			position := "none"
			if op.Rotary {
				position = "rope"
			}
			blocks = append(blocks, fmt.Sprintf("heads=%d,position=%s,qk_norm=%t", op.Heads, position, op.QKNorm))
		}
	}
	return blocks
}
