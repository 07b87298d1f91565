package model

import "github.com/optzoo/optzoo/internal/usage"

// tableDeviation is that of a table's first weights.
const tableDeviation = 0.02

func addEmbedding(b *builder, name string, s *settings) error {
	op := Lookup{Tokens: b.last.vocabulary, Width: s.integer("out", required, 1, MaxWidth)}
	if err := s.check(); err != nil {
		return err
	}
	if op.Tokens == 0 {
		return usage.Errorf("it takes the tokens of a text, but gets %v; it must be the first layer, of a task with text and context", b.last.shape)
	}
	tables := b.table(name+".token", op.Tokens, op.Width)
	tables.Size += b.table(name+".position", b.last.positions(), op.Width).Size
	b.emit(step{op: op, params: tables, out: b.last.withChannels(op.Width)})
	return nil
}

func (b *builder) table(name string, rows, cols int) Span {
	weight := Tensor{Name: name + ".weight", Offset: b.Size, Shape: []int{rows, cols}, Strides: []int{cols, 1}}
	b.Parameters = append(b.Parameters, weight)
	block := Block{Name: name, Rows: rows, Cols: cols, Positions: b.last.positions(), Role: Embedding}
	return b.reserve(Product(rows, cols), b.declare(block, gaussian(tableDeviation)))
}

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
	in, width := b.last, b.last.channels
	if !in.sequence {
		return usage.Errorf("it takes a sequence, but gets %v; it needs a task with text and context, and an embedding before it", in.shape)
	}
	if width%heads != 0 {
		return usage.Errorf("heads is %d, but it gets %v; want a divisor of %d", heads, in.shape, width)
	}
	b.startStage()

	b.layerNorm(name + ".norm1")
	b.emit(b.linear(name+".qkv", 3*width, false))
	b.emit(step{op: Attention{Positions: in.positions(), Heads: heads, HeadWidth: width / heads}, out: in.shape})
	b.emit(b.linear(name+".proj", width, false))
	b.dropout(p)
	b.join(in)

	middle := b.last
	b.layerNorm(name + ".norm2")
	b.emit(b.linear(name+".up", expansion*width, false))
	down := b.linear(name+".down", width, false)
	down.op = GELULinear(down.op.(Linear))
	b.emit(down)
	b.dropout(p)
	b.join(middle)
	return nil
}
