package model

import "github.com/optzoo/optzoo/internal/usage"

// tableDeviation is that of a table's first weights.
const tableDeviation = 0.02

func addEmbedding(b *builder, name string, s *settings) error {
	op := Lookup{Tokens: b.last.vocabulary, Width: s.integer("out", required, 1, MaxWidth), Positional: s.boolean("positions", true)}
	if err := s.check(); err != nil {
		return err
	}
	if op.Tokens == 0 {
		return usage.Errorf("it takes the tokens of a text, but gets %v; it must be the first layer, of a task with text and context", b.last.shape)
	}
	tables := b.table(name+".token", op.Tokens, op.Width)
	if op.Positional {
		tables.Size += b.table(name+".position", b.last.positions(), op.Width).Size
	}
	b.emit(step{op: op, params: tables, out: b.last.withChannels(op.Width)})
	return nil
}

func (b *builder) table(name string, rows, cols int) Span {
	weight := Tensor{Name: name + ".weight", Offset: b.Size, Shape: []int{rows, cols}, Strides: []int{cols, 1}}
	b.Parameters = append(b.Parameters, weight)
	block := Block{Name: name, Rows: rows, Cols: cols, Positions: b.last.positions(), Role: Embedding}
	return b.reserve(Product(rows, cols), b.declare(block, gaussian(tableDeviation)))
}
