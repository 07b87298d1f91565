package fuse

import (
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/sdk/proto"
)

func row(offset, size int) engine.Tensor {
	return engine.Tensor{Offset: offset, Rows: 1, Cols: size, RowStride: size, ColStride: 1}
}

// abs makes any copy of x at offset 1000.
func abs(dst, x engine.Tensor) Command {
	return NewCommand(proto.Op_OP_ABS, dst, [3]engine.Tensor{x}, [2]engine.Number{}, func(t engine.Tensor) engine.Tensor { return row(1000, t.Cols) })
}

func TestWhereChainsEnd(t *testing.T) {
	a, b, c := row(0, 8), row(16, 8), row(32, 8)
	for name, test := range map[string]struct {
		commands []Command
		lengths  []int
	}{
		"nothing":                     {nil, nil},
		"equal or apart":              {[]Command{abs(a, b), abs(b, a), abs(c, c)}, []int{3}},
		"inputs that overlap":         {[]Command{abs(a, b), abs(c, row(17, 8))}, []int{2}},
		"another shape":               {[]Command{abs(a, b), abs(row(32, 4), row(48, 4))}, []int{1, 1}},
		"a shifted read after write":  {[]Command{abs(a, b), abs(c, c), abs(c, row(1, 8))}, []int{2, 1}},
		"a shifted write after read":  {[]Command{abs(a, b), abs(row(17, 8), c)}, []int{1, 1}},
		"a shifted write after write": {[]Command{abs(a, b), abs(row(1, 8), c)}, []int{1, 1}},
		"one element of a result":     {[]Command{abs(a, b), abs(c, row(0, 1))}, []int{1, 1}},
		"too many":                    {slices.Repeat([]Command{abs(a, b)}, maxCommands+1), []int{maxCommands, 1}},
	} {
		var lengths []int
		chain := NewChain(func(commands []Command) { lengths = append(lengths, len(commands)) })
		for _, command := range test.commands {
			chain.Add(command)
		}
		chain.Flush()
		if !slices.Equal(lengths, test.lengths) {
			t.Errorf("%s: chains of %v commands, want %v", name, lengths, test.lengths)
		}
	}
}

func TestOnlyAnInputThatWouldBeDisturbedIsCopied(t *testing.T) {
	for from, want := range map[int]int{0: 0, 1: 1000, 8: 8} {
		if got := abs(row(0, 8), row(from, 8)).In[0]; got != row(want, 8) {
			t.Errorf("the input at %d became %+v", from, got)
		}
	}
}

func TestReleaseMarksOnlyEarlierCommandsAboveTheMark(t *testing.T) {
	kept, scratch := row(0, 8), row(16, 8)
	var released []bool
	chain := NewChain(func(commands []Command) {
		for _, c := range commands {
			released = append(released, c.Released)
		}
	})
	chain.Add(abs(scratch, kept))
	chain.Add(abs(kept, scratch))
	chain.Release(scratch.Offset)
	chain.Add(abs(scratch, kept))
	chain.Flush()
	if want := []bool{true, false, false}; !slices.Equal(released, want) {
		t.Errorf("got %v, want %v", released, want)
	}
}
