package machine

import (
	"math"

	"github.com/optzoo/optzoo/sdk/proto"
)

func (m *Machine) assign() {
	target := m.lookUp(m.word(), scalarKind)
	target.scalar = m.number()
}

func (m *Machine) calculate() {
	function := proto.Function(m.integer("the function", 1, int(proto.Function_FUNCTION_SELECT)))
	m.pushScalar(evaluate(function, m.number(), m.number(), m.number()))
}

func evaluate(function proto.Function, a, b, c float64) float64 {
	switch function {
	case proto.Function_FUNCTION_ADD:
		return a + b
	case proto.Function_FUNCTION_SUB:
		return a - b
	case proto.Function_FUNCTION_MUL:
		return a * b
	case proto.Function_FUNCTION_DIV:
		return a / b
	case proto.Function_FUNCTION_POW:
		return math.Pow(a, b)
	case proto.Function_FUNCTION_MIN:
		return min(a, b)
	case proto.Function_FUNCTION_MAX:
		return max(a, b)
	case proto.Function_FUNCTION_LESS:
		return truth(a < b)
	case proto.Function_FUNCTION_SQRT:
		return math.Sqrt(a)
	case proto.Function_FUNCTION_EXP:
		return math.Exp(a)
	case proto.Function_FUNCTION_LOG:
		return math.Log(a)
	case proto.Function_FUNCTION_ABS:
		return math.Abs(a)
	case proto.Function_FUNCTION_FINITE:
		return truth(finite(a))
	case proto.Function_FUNCTION_SELECT:
		if a == 0 {
			return c
		}
		return b
	default: // FUNCTION_COPY
		return a
	}
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
