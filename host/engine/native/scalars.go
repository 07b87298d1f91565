package native

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/fuse"
	"github.com/optzoo/optzoo/sdk/proto"
)

func (e *cpu) Calculate(dst engine.Scalar, function proto.Function, a, b, c engine.Number) {
	e.submit(&command{kind: calculateCommand, function: function, Command: fuse.Command{Numbers: [2]engine.Number{a, b}}, third: c, result: dst})
}

func (e *cpu) Read(x engine.Scalar) float64 {
	if e.queue.writerOf(x) >= 0 {
		e.runQueue()
	}
	return e.scalars[x]
}

func (e *cpu) Watch(x engine.Number) { e.watched = append(e.watched, e.value(x)) }

func (e *cpu) Watched() (arrived []float64) {
	arrived, e.watched = e.watched, e.watched[:0]
	return arrived
}

func (e *cpu) set(dst engine.Scalar, value float64) {
	e.queue.forget(dst)
	e.scalars = grownTo(e.scalars, dst)
	e.scalars[dst] = value
}

func (e *cpu) value(x engine.Number) float64 {
	if x.IsScalar {
		return e.Read(x.Scalar)
	}
	return x.Constant
}
