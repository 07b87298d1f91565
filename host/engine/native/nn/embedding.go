package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/layout"
	"github.com/optzoo/optzoo/internal/usage"
)

// tableDeviation is that of a table's first weights.
const tableDeviation = 0.02

func addEmbedding(b *builder, name string, s *settings) error {
	op := embedding{tokens: b.head.vocabulary, width: s.integer("out", required, 1, MaxWidth)}
	if err := s.check(); err != nil {
		return err
	}
	if op.tokens == 0 {
		return usage.Errorf("it takes the tokens of a text, but gets %v; it must be the first layer, of a task with text and context", b.head.shape)
	}
	tables := b.table(name+".token", op.tokens, op.width)
	tables.size += b.table(name+".position", b.head.positions(), op.width).size
	b.emit(step{op: op, params: tables, out: b.head.withChannels(op.width)})
	return nil
}

func (b *builder) table(name string, rows, cols int) span {
	weight := Tensor{Name: name + ".weight", Offset: b.layout.Size, Shape: []int{rows, cols}, Strides: []int{cols, 1}}
	b.layout.Parameters = append(b.layout.Parameters, weight)
	block := Block{Name: name, Rows: rows, Cols: cols, Positions: b.head.positions(), Role: layout.Embedding}
	return b.reserve(product(rows, cols), b.declare(block, gaussian(tableDeviation)))
}

// embedding adds a token's row of one table to its position's row of another.
// Tokens are discrete, so its derivative in its input is zero.
type embedding struct{ tokens, width int }

// token is a token's row of the tables. A plugin can give a stage any input, so it takes the nearest.
func (e embedding) token(tables []float32, token float32) []float32 {
	row := 0
	if token > 0 {
		row = int(min(token, float32(e.tokens-1)))
	}
	return tables[row*e.width:][:e.width]
}

func (e embedding) position(tables []float32, position int) []float32 {
	return tables[(e.tokens+position)*e.width:][:e.width]
}

func (e embedding) forward(f *frame) bool {
	e.tangent(f, f.w, nil, f.y)
	return false
}

func (e embedding) backward(f *frame, dy, dw, dx []float32) {
	clear(dx)
	if dw == nil {
		return
	}
	clear(dw)
	for i, token := range f.x {
		for _, sum := range [...][]float32{e.token(dw, token), e.position(dw, i%f.inputs)} {
			kernel.Axpby(sum, 1, sum, 1, dy[i*e.width:])
		}
	}
}

func (embedding) tangent(f *frame, dw, _, dy []float32) {
	if dw == nil {
		clear(dy)
		return
	}
	f.work.spread(len(f.x), cheap, operands{frame: f, dst: dy, x: dw}, func(o *operands, from, to int) {
		e := o.frame.op.(embedding)
		for i := from; i < to; i++ {
			kernel.Axpby(o.dst[i*e.width:][:e.width], 1, e.token(o.x, o.frame.x[i]), 1, e.position(o.x, i%o.frame.inputs))
		}
	})
}
