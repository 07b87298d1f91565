package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
	"github.com/optzoo/optzoo/internal/usage"
)

func addLinear(b *builder, name string, s *settings) error {
	out := s.integer("out", required, 1, MaxWidth)
	bias := s.boolean("bias", true)
	if err := s.check(); err != nil {
		return err
	}
	if b.head.image {
		return usage.Errorf("it takes a flat row, but gets %v; put flatten before it", b.head.shape)
	}
	b.startStage()
	b.emit(b.linear(name, out, bias))
	return nil
}

// linear adds the parameters of a dense layer on each position of the head.
func (b *builder) linear(name string, width int, bias bool) step {
	op, out := linear{in: b.head.channels, out: width, bias: bias}, b.head.withChannels(width)
	return step{op: op, params: b.affine(name, flat(op.in), out, bias), out: out}
}

// linear is y = x·Wᵀ + b, with a row of x for each position of each example.
type linear struct {
	linearSignals
	in, out int
	bias    bool
}

// matrix views parameters, their gradient or their tangent as [W b].
func (l linear) matrix(w []float32) kernel.Matrix { return kernel.Dense(w, l.out, len(w)/l.out) }

// weights views the W of [W b].
func (l linear) weights(w []float32) kernel.Matrix { return l.matrix(w).Block(0, 0, l.out, l.in) }

func (l linear) asInputs(x []float32) kernel.Matrix { return kernel.Dense(x, len(x)/l.in, l.in) }

func (l linear) asOutputs(y []float32) kernel.Matrix { return kernel.Dense(y, len(y)/l.out, l.out) }

func (l linear) forward(f *frame) bool { return l.forwardOn(f, f.x) }

func (l linear) forwardOn(f *frame, x []float32) bool {
	fuse := f.rectifiesAtOnce()
	f.work.pool.Linear(l.asInputs(x), l.matrix(f.w), l.bias, fuse, l.asOutputs(f.y))
	return fuse
}

func (l linear) backward(f *frame, dy, dw, dx []float32) {
	l.weightGradient(f, f.x, dy, dw)
	l.inputGradient(f, dy, dx)
}

func (l linear) weightGradient(f *frame, x, dy, dw []float32) {
	if dw != nil {
		f.sumOuter(l.asOutputs(dy), l.asInputs(x), l.matrix(dw))
	}
}

func (l linear) inputGradient(f *frame, dy, dx []float32) {
	if dx != nil {
		f.work.pool.Gemm(1, l.asOutputs(dy), l.weights(f.w), 0, l.asInputs(dx))
	}
}

func (l linear) tangent(f *frame, dw, dx, dy []float32) { l.tangentOn(f, f.x, dw, dx, dy) }

func (l linear) tangentOn(f *frame, x, dw, dx, dy []float32) {
	var keep float32
	if dw != nil {
		f.work.pool.Linear(l.asInputs(x), l.matrix(dw), l.bias, false, l.asOutputs(dy))
		keep = 1
	}
	if dx != nil {
		f.work.pool.Gemm(1, l.asInputs(dx), l.weights(f.w).T(), keep, l.asOutputs(dy))
	}
}

func (l linear) layerInputs(f *frame, _ *conv.Engine, first, count int, dst []float32) {
	cols, x := f.params.size/l.out, l.asInputs(f.x[first*f.inputs:][:count*f.inputs])
	for i := range x.Rows {
		row := dst[i*cols:][:cols]
		copy(row, x.Row(i))
		if l.bias {
			row[l.in] = 1
		}
	}
}
