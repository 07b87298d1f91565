package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

// The work on one element, in multiply-adds, by which the pool chooses how many workers to use.
const (
	cheap  = kernel.ElementCost // it only moves memory
	costly = 4 * cheap          // it takes an exponential or a hash
)

// operands are the arguments of a piece of work that can be cut anywhere.
type operands struct {
	frame     *frame
	dst, x    []float32
	tangent   []float32 // of dst, where one pass writes both
	precision model.Precision
}

// A rangeJob gives each worker its share of a range. Its work is a plain function,
// not a closure, so that starting it allocates nothing.
type rangeJob struct {
	operands
	n    int
	work func(o *operands, from, to int)
}

func (j *rangeJob) Do(worker, workers int) {
	if from, to := kernel.Share(j.n, worker, workers); from < to {
		j.work(&j.operands, from, to)
	}
}

// spread does work over [0, n), which has that cost for each element of o.dst.
func (w *Workspace) spread(n, cost int, o operands, work func(o *operands, from, to int)) {
	w.job = rangeJob{operands: o, n: n, work: work}
	w.pool.RunSized(&w.job, cost*len(o.dst))
	w.job = rangeJob{}
}

func (w *Workspace) copy(dst, x []float32) {
	if len(dst) == 0 || same(dst, x) {
		return
	}
	w.spread(len(dst), cheap, operands{dst: dst, x: x}, func(o *operands, from, to int) {
		copy(o.dst[from:to], o.x[from:to])
	})
}

// add does dst += x.
func (w *Workspace) add(dst, x []float32) {
	w.spread(len(dst), cheap, operands{dst: dst, x: x}, func(o *operands, from, to int) {
		kernel.Axpby(o.dst[from:to], 1, o.dst[from:to], 1, o.x[from:to])
	})
}

func (w *Workspace) roundTo(precision model.Precision, dst, x []float32) {
	w.spread(len(dst), cheap, operands{dst: dst, x: x, precision: precision}, func(o *operands, from, to int) {
		kernel.RoundTo(o.precision, o.dst[from:to], o.x[from:to])
	})
}
