package torch

import (
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/fuse"
	"github.com/optzoo/optzoo/sdk/proto"
)

func (e *remote) Elementwise(op proto.Op, dst tensor, in [3]tensor, numbers [2]engine.Number) {
	if e.copyHeld(op, dst, in[0]) {
		return
	}
	e.refuseHeld(dst, in[0], in[1], in[2])
	e.chain.Add(fuse.NewCommand(op, dst, in, numbers, e.copyOf))
	e.wrote(dst)
}

// copyOf returns a contiguous copy of t, which lasts until the next Release.
func (e *remote) copyOf(t tensor) tensor {
	duplicate := e.Allocate(t.Rows, t.Cols, false)
	e.Elementwise(proto.Op_OP_COPY, duplicate, [3]tensor{t}, [2]engine.Number{})
	return duplicate
}

// sendChain sends commands that a GPU can run as one kernel, with the destinations that it need not store.
func (e *remote) sendChain(commands []fuse.Command) {
	var operations [][4]any
	freed := []string{}
	for _, c := range commands {
		dst, in, numbers := place(c.Dst), []string{}, []any{}
		for _, x := range c.Inputs() {
			in = append(in, place(x))
		}
		for _, x := range c.Numbers[:engine.OperandsOf(c.Op).Numbers] {
			numbers = append(numbers, factor(x))
		}
		operations = append(operations, [4]any{strings.TrimPrefix(c.Op.String(), "OP_"), dst, in, numbers})
		// A place that was freed may have been taken again.
		if freed = slices.DeleteFunc(freed, func(other string) bool { return other == dst }); c.Released {
			freed = append(freed, dst)
		}
	}
	e.send("chain", operations, freed)
}
