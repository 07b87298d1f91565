package native

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/fuse"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/sdk/proto"
)

// formula is an elementwise operation: z from up to three tensors and two numbers.
type formula func(z, x, y, w []float32, a, b float32)

var formulas = [...]formula{
	proto.Op_OP_FILL:     func(z, _, _, _ []float32, a, _ float32) { kernel.Fill(z, a) },
	proto.Op_OP_COPY:     ofOne(func(z, x []float32) { copy(z, x) }),
	proto.Op_OP_AFFINE:   func(z, x, _, _ []float32, a, b float32) { kernel.Affine(z, a, x, b) },
	proto.Op_OP_COMBINE:  func(z, x, y, _ []float32, a, b float32) { kernel.Axpby(z, a, x, b, y) },
	proto.Op_OP_MUL_ADD:  func(z, x, y, w []float32, a, b float32) { kernel.MulAdd(z, a, x, y, b, w) },
	proto.Op_OP_DIV_SQRT: func(z, x, y, _ []float32, a, b float32) { kernel.DivSqrt(z, x, y, a, b) },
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
	proto.Op_OP_POW:      func(z, x, _, _ []float32, a, _ float32) { kernel.Pow(z, x, a) },
}

func ofOne(f func(z, x []float32)) formula {
	return func(z, x, _, _ []float32, _, _ float32) { f(z, x) }
}

func ofTwo(f func(z, x, y []float32)) formula {
	return func(z, x, y, _ []float32, _, _ float32) { f(z, x, y) }
}

func (e *cpu) Elementwise(op proto.Op, dst tensor, in [3]tensor, numbers [2]engine.Number) {
	next := fuse.NewCommand(op, dst, in, numbers, e.copyOf)
	if op == proto.Op_OP_COPY && in[0].Size() == dst.Size() && next.In[0].ColStride != dst.ColStride {
		e.store(dst, next.In[0]) // a transposition, which has a kernel of its own
		return
	}
	e.submit(&command{Command: withLongRows(next)})
}

// wrote rounds a 16-bit tensor that was written by other means than the chain.
func (e *cpu) wrote(t tensor) {
	if t.Rounded {
		e.submit(&command{Command: withLongRows(fuse.Command{Op: proto.Op_OP_COPY, Dst: t, In: [3]tensor{t}})})
	}
}

func (e *cpu) Normal(dst tensor, seed uint64) {
	draws := e.compact(dst)
	e.source.Seed(seed, 0)
	floats := e.Load(draws)
	for i := range floats {
		floats[i] = float32(e.random.NormFloat64())
	}
	e.store(dst, draws)
}
