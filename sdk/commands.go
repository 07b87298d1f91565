package sdk

import (
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/sdk/proto"
)

// A list goes out at the end of the step that makes it this long: long enough
// to share the cost of a message, short enough to keep the host busy.
const listWords = 8192

// A list goes out in the middle of a step rather than grow past this.
const maxListWords = 1 << 18

// commands writes a trial's lists, and mirrors the host's table of live values.
type commands struct {
	stream proto.OptimizerService_TrainServer
	list   *proto.Commands
	// serials holds, for each live handle, the serial number of its value. Handles
	// are reused, so it is how a dead value is told from its successor.
	serials    []int
	lastSerial int
	// deferred counts the open blocks that the host may skip or repeat.
	deferred int
	// mapped holds the tensors that were mapped since the last command.
	mapped []int64
	// local, if set, runs each command in place of the host.
	local *local
}

// value refers to a tensor, scalar or pass in the host.
type value struct {
	host   *Host
	handle int
	serial int
}

// hostGone is the panic that unwinds an optimizer when the stream breaks.
type hostGone struct{ error }

func (c *commands) emit(op proto.Op, operands ...int) {
	if c.local != nil {
		c.local.run(op, slices.Clone(operands)) // a copy, or the operands of every command would be on the heap
		return
	}
	c.mapped = c.mapped[:0]
	c.list.Code = append(c.list.Code, int64(op), int64(len(operands)))
	for _, operand := range operands {
		c.list.Code = append(c.list.Code, int64(operand))
	}
	if len(c.list.Code) >= maxListWords && c.deferred == 0 {
		c.send()
	}
}

// create emits a command that makes a value.
func (h *Host) create(op proto.Op, operands ...int) value {
	h.out.emit(op, operands...)
	return h.adopt()
}

func (h *Host) adopt() value {
	h.out.lastSerial++
	h.out.serials = append(h.out.serials, h.out.lastSerial)
	return value{host: h, handle: len(h.out.serials) - 1, serial: h.out.lastSerial}
}

// reshape rewrites the shape in the command that made t, which is at this place in the list.
func (c *commands) reshape(at int, t Tensor) {
	if c.local != nil {
		c.local.values[t.handle] = make([]float64, t.Size())
		return
	}
	c.list.Code[at], c.list.Code[at+1] = int64(t.rows), int64(t.cols)
}

// block runs body between op and its END, at which the values that it made die.
func (c *commands) block(body func(), op proto.Op, operands ...int) {
	alive := len(c.serials)
	c.emit(op, operands...)
	body()
	c.emit(proto.Op_OP_END)
	c.serials = c.serials[:alive]
}

func (v value) operand() int {
	if v.host == nil {
		panic("sdk: a tensor or scalar is used before it is made; state is made in Setup")
	}
	if serials := v.host.out.serials; v.handle >= len(serials) || serials[v.handle] != v.serial {
		panic("sdk: a value is used after its step or scope ended; to keep it, Set it into state made in Setup")
	}
	return v.handle
}

func (c *commands) number(n Number) int {
	switch n := n.(type) {
	case Scalar:
		return n.operand()
	case int:
		c.list.Constants = append(c.list.Constants, float64(n))
	case float64:
		c.list.Constants = append(c.list.Constants, n)
	default:
		panic(fmt.Sprintf("sdk: a Number is a float64, an int or a Scalar, not a %T", n))
	}
	return -len(c.list.Constants)
}

func (c *commands) name(text string) int {
	c.list.Names = append(c.list.Names, text)
	return len(c.list.Names) - 1
}

func flag(on bool) int {
	if on {
		return 1
	}
	return 0
}

func (c *commands) send() {
	if err := c.stream.Send(c.list); err != nil {
		panic(hostGone{err})
	}
	c.list = &proto.Commands{Code: make([]int64, 0, len(c.list.Code))}
}

// read waits until the host has run every command, and returns what it says of v.
func (c *commands) read(v value) *proto.Value {
	if c.deferred > 0 {
		panic("sdk: Read and Map can't be used inside Repeat, If or ScopeTensor, which go to the host whole; use a Go loop or if, or Scope")
	}
	// Earlier mappings may still be written, and a 16-bit task rounds only those in the last reads.
	c.list.Reads = append([]int64{int64(v.operand())}, c.mapped...)
	c.send()
	answer, err := c.stream.Recv()
	if err != nil {
		panic(hostGone{err})
	}
	return answer.GetValues().GetValues()[0]
}

// offset is read for a tensor, which the plugin may then write until its next command.
func (c *commands) offset(v value) int {
	offset := c.read(v).GetOffset()
	if handle := int64(v.handle); !slices.Contains(c.mapped, handle) {
		c.mapped = append(c.mapped, handle)
	}
	return int(offset)
}
