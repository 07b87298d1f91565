package machine

import (
	"github.com/optzoo/optzoo/host/kernel"
	"github.com/optzoo/optzoo/sdk/proto"
)

// formula is an elementwise operation: z from up to three tensors and two numbers.
type formula struct {
	tensors, numbers int
	apply            func(z, x, y, w []float32, a, b float32)
}

var elementwise = [...]formula{
	proto.Op_OP_FILL:     {0, 1, func(z, _, _, _ []float32, a, _ float32) { kernel.Fill(z, a) }},
	proto.Op_OP_COPY:     ofOne(func(z, x []float32) { copy(z, x) }),
	proto.Op_OP_AFFINE:   {1, 2, func(z, x, _, _ []float32, a, b float32) { kernel.Affine(z, a, x, b) }},
	proto.Op_OP_COMBINE:  {2, 2, func(z, x, y, _ []float32, a, b float32) { kernel.Axpby(z, a, x, b, y) }},
	proto.Op_OP_MUL_ADD:  {3, 2, func(z, x, y, w []float32, a, b float32) { kernel.MulAdd(z, a, x, y, b, w) }},
	proto.Op_OP_DIV_SQRT: {2, 2, func(z, x, y, _ []float32, a, b float32) { kernel.DivSqrt(z, x, y, a, b) }},
	proto.Op_OP_MUL:      ofTwo(kernel.Mul),
	proto.Op_OP_DIV:      ofTwo(kernel.Div),
	proto.Op_OP_MIN:      ofTwo(kernel.Min),
	proto.Op_OP_MAX:      ofTwo(kernel.Max),
	proto.Op_OP_GREATER:  ofTwo(kernel.Greater),
	proto.Op_OP_SQRT:     ofOne(kernel.Sqrt),
	proto.Op_OP_ABS:      ofOne(kernel.Abs),
	proto.Op_OP_SIGN:     ofOne(kernel.Sign),
	proto.Op_OP_EXP:      ofOne(kernel.Exp),
	proto.Op_OP_LOG:      ofOne(kernel.Log),
	proto.Op_OP_TANH:     ofOne(kernel.Tanh),
	proto.Op_OP_POW:      {1, 1, func(z, x, _, _ []float32, a, _ float32) { kernel.Pow(z, x, a) }},
}

func ofOne(f func(z, x []float32)) formula {
	return formula{1, 0, func(z, x, _, _ []float32, _, _ float32) { f(z, x) }}
}

func ofTwo(f func(z, x, y []float32)) formula {
	return formula{2, 0, func(z, x, y, _ []float32, _, _ float32) { f(z, x, y) }}
}

// enqueue decodes an elementwise command, and adds it to the chain.
func (m *Machine) enqueue() {
	next := link{formula: &elementwise[m.op], dst: m.tensor()}
	dst := next.dst
	for i := range next.tensors {
		x := m.tensor()
		if (x.rows != dst.rows && x.rows != 1) || (x.cols != dst.cols && x.cols != 1) {
			m.fail("a %d×%d tensor doesn't fit a %d×%d one", x.rows, x.cols, dst.rows, dst.cols)
		}
		if x.clashes(dst) {
			x = m.copyOf(x)
		}
		next.in[i] = x
	}
	for i := range next.numbers {
		next.number[i] = float32(m.number())
	}

	if x := next.in[0]; m.op == proto.Op_OP_COPY && x.size() == dst.size() && x.colStride != dst.colStride {
		m.store(dst, x) // a transposition, which has a kernel of its own
		return
	}
	m.chain.add(next)
}

// wrote rounds a 16-bit tensor that was written by other means than the chain.
func (m *Machine) wrote(t tensor) {
	if t.rounded {
		m.chain.add(link{formula: &elementwise[proto.Op_OP_COPY], dst: t, in: [3]tensor{t}})
	}
}

func (m *Machine) normal() {
	dst := m.tensor()
	draws := m.compact(dst)
	m.source.Seed(m.nextSeed(), 0)
	floats := m.floats(draws)
	for i := range floats {
		floats[i] = float32(m.random.NormFloat64())
	}
	m.store(dst, draws)
}
