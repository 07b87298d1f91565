// Package fuse groups consecutive elementwise commands into chains, which an engine can run in one pass over memory.
//
// The commands of a chain have one shape, and a tensor that any of them writes is either equal to another of its tensors or
// shares no memory with it. So each element may go through the whole chain by itself, with the result of running the commands in order.
package fuse

import (
	"slices"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/sdk/proto"
)

// maxCommands is the length of the longest chain.
const maxCommands = 16

// Command is an elementwise command whose inputs have its destination's shape.
type Command struct {
	Op      proto.Op
	Dst     engine.Tensor
	In      [3]engine.Tensor
	Numbers [2]engine.Number
	// Released says that Dst was released after the command was added, so what it writes need not outlast the chain.
	Released bool
}

// NewCommand takes the arguments of engine.Device.Elementwise. It replaces an input by its copy if writing dst would disturb it.
func NewCommand(op proto.Op, dst engine.Tensor, in [3]engine.Tensor, numbers [2]engine.Number, copyOf func(engine.Tensor) engine.Tensor) Command {
	c := Command{Op: op, Dst: dst, In: in, Numbers: numbers}
	for i, x := range c.Inputs() {
		if x.Clashes(dst) {
			x = copyOf(x)
		}
		c.In[i] = x.RepeatedToFit(dst)
	}
	return c
}

// Inputs is the part of In that the operation reads.
func (c *Command) Inputs() []engine.Tensor { return c.In[:engine.OperandsOf(c.Op).Tensors] }

func (c *Command) fusesWith(other *Command) bool {
	return c.Dst.Rows == other.Dst.Rows && c.Dst.Cols == other.Dst.Cols && !c.Dst.Clashes(other.Dst) &&
		!slices.ContainsFunc(other.Inputs(), c.Dst.Clashes) && !slices.ContainsFunc(c.Inputs(), other.Dst.Clashes)
}

// Chain holds the commands that are waiting to run together.
type Chain struct {
	commands []Command
	run      func([]Command)
}

// NewChain returns an empty chain. It calls run with one or more commands, which stay valid until the next Add.
func NewChain(run func([]Command)) Chain {
	return Chain{commands: make([]Command, 0, maxCommands), run: run}
}

// Add appends a command. If that can't join the waiting ones, they run first.
func (c *Chain) Add(next Command) {
	if !c.accepts(&next) {
		c.Flush()
	}
	c.commands = append(c.commands, next)
}

func (c *Chain) accepts(next *Command) bool {
	for i := range c.commands {
		if !c.commands[i].fusesWith(next) {
			return false
		}
	}
	return len(c.commands) < maxCommands
}

// Release notes a call of engine.Device.Release.
func (c *Chain) Release(mark int) {
	for i := range c.commands {
		if c.commands[i].Dst.Offset >= mark {
			c.commands[i].Released = true
		}
	}
}

// Flush runs the waiting commands. An engine calls it before any other use of tensors.
func (c *Chain) Flush() {
	if waiting := c.commands; len(waiting) > 0 {
		c.commands = waiting[:0] // first, since run may flush too
		c.run(waiting)
	}
}
