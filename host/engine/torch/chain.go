package torch

import (
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/sdk/proto"
)

const maxLinks = 16

// chain gathers elementwise commands of one shape whose tensors are equal or apart, which a GPU can run as one.
type chain struct{ links []link }

type link struct {
	op      proto.Op
	dst     tensor
	in      []tensor
	numbers []any
	// freed says that nothing after the chain reads dst.
	freed bool
}

func (e *remote) Elementwise(op proto.Op, dst tensor, in [3]tensor, numbers [2]engine.Number) {
	operands := engine.OperandsOf(op)
	next := link{op: op, dst: dst, numbers: []any{}}
	for _, x := range in[:operands.Tensors] {
		if x.Clashes(dst) {
			x = e.copyOf(x)
		}
		next.in = append(next.in, x.RepeatedToFit(dst))
	}
	for _, x := range numbers[:operands.Numbers] {
		next.numbers = append(next.numbers, factor(x))
	}
	if len(e.links) == maxLinks || slices.ContainsFunc(e.links, next.conflicts) {
		e.sendChain()
	}
	e.links = append(e.links, next)
	e.wrote(dst)
}

// copyOf returns a contiguous copy of t, which lasts until the next Release.
func (e *remote) copyOf(t tensor) tensor {
	duplicate := e.Allocate(t.Rows, t.Cols, false)
	e.Elementwise(proto.Op_OP_COPY, duplicate, [3]tensor{t}, [2]engine.Number{})
	return duplicate
}

func (l link) conflicts(other link) bool {
	return l.dst.Rows != other.dst.Rows || l.dst.Cols != other.dst.Cols || l.dst.Clashes(other.dst) ||
		slices.ContainsFunc(other.in, l.dst.Clashes) || slices.ContainsFunc(l.in, other.dst.Clashes)
}

func (c *chain) markFreed(mark int) {
	for i := range c.links {
		c.links[i].freed = c.links[i].freed || c.links[i].dst.Offset >= mark
	}
}

func (e *remote) sendChain() {
	if len(e.links) == 0 {
		return
	}
	var operations [][4]any
	freed := []string{}
	for _, l := range e.links {
		dst, in := place(l.dst), []string{}
		for _, x := range l.in {
			in = append(in, place(x))
		}
		operations = append(operations, [4]any{strings.TrimPrefix(l.op.String(), "OP_"), dst, in, l.numbers})
		// A place that was freed may have been taken again.
		if freed = slices.DeleteFunc(freed, func(other string) bool { return other == dst }); l.freed {
			freed = append(freed, dst)
		}
	}
	e.links = e.links[:0]
	e.send("chain", operations, freed)
}
