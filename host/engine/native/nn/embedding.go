package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

// embedding's derivative in its input is zero, as tokens are discrete.
type embedding model.Lookup

// token is a token's row of the tables. A plugin can give a stage any input, so it takes the nearest.
func (e embedding) token(tables []float32, token float32) []float32 {
	row := 0
	if token > 0 {
		row = int(min(token, float32(e.Tokens-1)))
	}
	return tables[row*e.Width:][:e.Width]
}

func (e embedding) position(tables []float32, position int) []float32 {
	return tables[(e.Tokens+position)*e.Width:][:e.Width]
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
		add := func(sum []float32) { kernel.Axpby(sum, 1, sum, 1, dy[i*e.Width:]) }
		add(e.token(dw, token))
		if e.Positional {
			add(e.position(dw, i%f.Inputs))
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
			row, token := o.dst[i*e.Width:][:e.Width], e.token(o.x, o.frame.x[i])
			if e.Positional {
				kernel.Axpby(row, 1, token, 1, e.position(o.x, i%o.frame.Inputs))
			} else {
				copy(row, token)
			}
		}
	})
}
