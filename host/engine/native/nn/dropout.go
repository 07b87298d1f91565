package nn

import (
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/splitmix"
)

// dropout's mask takes no memory: it is a hash of the seed, the node and the element.
type dropout model.Dropout

func (d dropout) forward(f *frame) bool {
	d.mask(f, f.y, f.x)
	return false
}

func (d dropout) backward(f *frame, dy, _, dx []float32) { d.mask(f, dx, dy) }

func (d dropout) tangent(f *frame, _, dx, dy []float32) { d.mask(f, dy, dx) }

func (dropout) mask(f *frame, dst, x []float32) {
	if f.mode.Eval {
		f.work.copy(dst, x)
		return
	}
	f.work.spread(len(dst), costly, operands{frame: f, dst: dst, x: x}, maskRange)
}

func maskKey(seed uint64, node int) uint64 { return splitmix.Mix(splitmix.Mix(seed) + uint64(node)) }

func maskRange(o *operands, from, to int) {
	p := o.frame.op.(dropout).P
	key := maskKey(o.frame.mode.DropoutSeed, o.frame.index)
	factors := [2]float32{0, 1 / (1 - p)} // a look-up, as a branch here can't be predicted
	dst, x := o.dst[from:to], o.x[from:to]
	for i := range dst {
		kept := 0
		if splitmix.Uniform(key, from+i) >= p {
			kept = 1
		}
		dst[i] = x[i] * factors[kept]
	}
}
