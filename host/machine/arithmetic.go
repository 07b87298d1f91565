package machine

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/sdk/proto"
)

func (m *Machine) elementwise() {
	var in [3]tensor
	var numbers [2]engine.Number
	operands, dst := engine.OperandsOf(m.op), m.tensor()
	for i := range operands.Tensors {
		x := m.tensor()
		if (x.Rows != dst.Rows && x.Rows != 1) || (x.Cols != dst.Cols && x.Cols != 1) {
			m.fail("a %d×%d tensor doesn't fit a %d×%d one", x.Rows, x.Cols, dst.Rows, dst.Cols)
		}
		in[i] = x
	}
	for i := range operands.Numbers {
		numbers[i] = m.number()
	}
	m.Engine.Elementwise(m.op, dst, in, numbers)
}

func (m *Machine) normal() { m.Engine.Normal(m.tensor(), m.nextSeed()) }

func (m *Machine) reduce() {
	x := m.tensor()
	var y tensor
	if m.op == proto.Op_OP_DOT {
		y = m.shaped("the second tensor", x.Rows, x.Cols)
	}
	m.Engine.Reduce(m.op, m.pushScalar(), x, y)
}

func (m *Machine) assign() { m.set(m.scalar(m.word()), m.number()) }

func (m *Machine) set(dst engine.Scalar, x engine.Number) {
	m.Engine.Calculate(dst, proto.Function_FUNCTION_COPY, x, engine.Number{}, engine.Number{})
}

func (m *Machine) calculate() {
	function := proto.Function(m.integer("the function", 1, int(proto.Function_FUNCTION_SELECT)))
	a, b, c := m.number(), m.number(), m.number()
	m.Engine.Calculate(m.pushScalar(), function, a, b, c)
}
