package sdk

import (
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/sdk/proto"
)

// Local is a [Host] without a process behind it, which computes at once and in float64. With it, a solver
// that was written for a plugin also serves as a plain function. It has scalars, control flow, and
// columns with their linear combinations and dot products. Anything else panics.
type Local struct{ *Host }

// NewLocal returns a Local with no values.
func NewLocal() Local {
	h := &Host{out: commands{list: new(proto.Commands)}}
	h.out.local = &local{commands: &h.out}
	return Local{h}
}

// Column returns a temporary copy of values.
func (l Local) Column(values []float64) Tensor {
	t := l.empty(len(values), 1)
	l.out.local.values[t.handle] = slices.Clone(values)
	return t
}

// Floats returns a copy of a column's elements.
func (l Local) Floats(t Tensor) []float64 { return slices.Clone(l.out.local.values[t.operand()]) }

// local holds the elements of each handle. A scalar has one.
type local struct {
	*commands
	values [][]float64
}

// leaving is the panic by which an OP_UNTIL ends its loop.
type leaving struct{}

func (l *local) run(op proto.Op, in []int) {
	number := func(i int) float64 { return l.valueOf(in[i]) }
	tensor := func(i int) []float64 { return l.values[in[i]] }
	each := func(formula func(k int) float64) {
		for k := range tensor(0) {
			tensor(0)[k] = formula(k)
		}
	}
	switch op {
	case proto.Op_OP_SCOPE, proto.Op_OP_END:
	case proto.Op_OP_UNTIL:
		if number(0) != 0 {
			panic(leaving{})
		}
	case proto.Op_OP_TENSOR:
		l.push(make([]float64, in[0]*in[1])...)
	case proto.Op_OP_CALCULATE:
		l.push(proto.Function(in[0]).Apply(number(1), number(2), number(3)))
	case proto.Op_OP_DOT:
		var sum float64
		for k, x := range tensor(0) {
			sum += x * tensor(1)[k]
		}
		l.push(sum)
	case proto.Op_OP_ASSIGN, proto.Op_OP_FILL:
		each(func(int) float64 { return number(1) })
	case proto.Op_OP_COPY:
		each(func(k int) float64 { return tensor(1)[k] })
	case proto.Op_OP_AFFINE:
		each(func(k int) float64 { return number(2)*tensor(1)[k] + number(3) })
	case proto.Op_OP_COMBINE:
		each(func(k int) float64 { return number(3)*tensor(1)[k] + number(4)*tensor(2)[k] })
	default:
		panic(fmt.Sprintf("sdk: a Local has no %v", op))
	}
	l.list.Constants = l.list.Constants[:0]
}

func (l *local) push(elements ...float64) { l.values = append(l.values[:len(l.serials)], elements) }

func (l *local) valueOf(number int) float64 {
	if number < 0 {
		return l.list.Constants[-1-number]
	}
	return l.values[number][0]
}

// control runs an OP_IF or an OP_REPEAT as Go would.
func (l *local) control(op proto.Op, number int, body func()) {
	n, alive := l.valueOf(number), len(l.serials)
	if op == proto.Op_OP_IF {
		if n != 0 {
			l.block(body, proto.Op_OP_SCOPE)
		}
		return
	}
	defer func() {
		l.serials = l.serials[:alive]
		if cause := recover(); cause != nil && cause != (leaving{}) {
			panic(cause)
		}
	}()
	for range int(n) {
		l.block(body, proto.Op_OP_SCOPE)
	}
}
