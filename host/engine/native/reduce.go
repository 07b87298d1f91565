package native

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/fuse"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/sdk/proto"
)

// reduction is a dot product, a sum or a largest magnitude, as a job for the pool.
type reduction struct {
	op      proto.Op
	x, y    []float32
	partial []float64
}

func (e *cpu) Reduce(op proto.Op, dst engine.Scalar, x, y tensor) {
	first := e.compact(x)
	second := first
	if op == proto.Op_OP_DOT && y != x {
		second = e.compact(y)
	}
	e.submit(&command{kind: reduceCommand, Command: fuse.Command{Op: op, In: [3]tensor{first, second}}, result: dst})
}

func (r *reduction) run(pool *kernel.Pool, op proto.Op, x, y []float32) float64 {
	r.op, r.x, r.y = op, x, y
	clear(r.partial)
	const parallelFloats = 1 << 16 // below this, a second thread costs more than it saves
	if len(r.x) < parallelFloats {
		r.Do(0, 1)
	} else {
		pool.Run(r)
	}
	var result float64
	for _, part := range r.partial {
		if r.op == proto.Op_OP_MAX_ABS {
			result = max(result, part)
		} else {
			result += part
		}
	}
	return result
}

// Do reduces a worker's share.
func (r *reduction) Do(worker, workers int) {
	from, to := kernel.Share(len(r.x), worker, workers)
	switch r.op {
	case proto.Op_OP_DOT:
		r.partial[worker] = kernel.Dot(r.x[from:to], r.y[from:to])
	case proto.Op_OP_SUM:
		r.partial[worker] = kernel.Sum(r.x[from:to])
	default:
		r.partial[worker] = kernel.MaxAbs(r.x[from:to])
	}
}
