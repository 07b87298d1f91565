package kernel

import (
	"math"
	"slices"
)

// Costs are in multiply-adds.
const (
	// HandOffCost is that of bringing one more thread into a job, with the cache lines that must move.
	HandOffCost = 1 << 15
	// briefCost is that of a job that takes some tens of microseconds.
	briefCost = 1 << 21
	// ElementCost is about that of one element in a pass that only moves memory.
	ElementCost = 12
)

// Job is work that is cut into one share for each thread of a pool.
//
// Do is called exactly once for each worker in [0, workers). The calls may run
// at the same time or one after another on any thread, so they must not wait
// on each other: there is no barrier inside a Job.
type Job interface {
	Do(worker, workers int)
}

// Pool is a set of threads and their packing buffers. One goroutine uses it at
// a time; several pools may run side by side.
type Pool struct {
	Multiplier // in float32

	helpers   []*helper // workers 1, 2, …
	perWorker []*Pool   // for each worker

	handOffCost    int // see HandOffCost
	serialFallback serialFallback
	product        product
	norm           normJob
	attention      attentionJob
	heads          Pieces  // of the attention
	scratch        scratch // only a one-thread pool fills it
}

// NewPool starts a pool of the given number of threads, the caller's included.
func NewPool(threads int) *Pool {
	p := &Pool{handOffCost: HandOffCost}
	p.Multiplier = p.Products(false)
	p.product.partials = make([]buffer, max(threads, 1))
	if threads <= 1 {
		p.perWorker = []*Pool{p}
		return p
	}
	for worker := range threads {
		p.perWorker = append(p.perWorker, NewPool(1))
		if worker > 0 {
			p.helpers = append(p.helpers, startHelper(worker))
		}
	}
	return p
}

// Threads returns the number of threads, the caller's included.
func (p *Pool) Threads() int { return len(p.perWorker) }

// Close stops the pool's threads. It may be called more than once.
func (p *Pool) Close() {
	for _, h := range p.helpers {
		h.stop()
	}
}

// Worker returns a one-thread pool with that worker's own packing buffers, on
// which a Job may call Gemm, Syrk and Linear.
func (p *Pool) Worker(worker int) *Pool { return p.perWorker[worker] }

// Serial returns a pool that computes the same bits as p, but does all shares in turn, with one worker's
// packing buffers. Inside a Job, that worker may use it for products and for other jobs.
func (p *Pool) Serial(worker int) *Pool {
	serial := NewPool(1)
	serial.handOffCost = p.handOffCost
	serial.perWorker = slices.Repeat(p.perWorker[worker:worker+1], p.Threads())
	serial.product.partials = make([]buffer, p.Threads())
	return serial
}

// isSerial reports whether the caller will do all shares of a job.
func (p *Pool) isSerial(brief bool) bool {
	return len(p.helpers) == 0 || brief && p.serialFallback.isOn()
}

// Run calls job.Do once for each worker, and returns when all calls have ended.
// It allocates nothing. The caller is worker 0, and afterwards does any share
// whose own thread has not come for it, so a busy machine costs little.
//
// A panic in any share is raised in the caller, once no share is running.
func (p *Pool) Run(job Job) { p.run(job, p.Threads(), false) }

// RunSized is Run on only as many workers as repay a job of about so many multiply-adds.
// Their number follows from the cost and the pool's threads alone.
func (p *Pool) RunSized(job Job, cost int) { p.run(job, p.workersFor(cost), cost < briefCost) }

// SharedCost estimates the time of a job that RunSized shares out, in multiply-adds. Besides the hand-offs,
// threads wait for the slowest, and fetch what the others wrote.
func (p *Pool) SharedCost(cost int) int {
	workers := p.workersFor(cost)
	if workers == 1 {
		return cost
	}
	return cost/workers*5/4 + p.handOffCost*workers
}

// workersFor minimizes cost/workers + handOffCost·workers.
func (p *Pool) workersFor(cost int) int {
	if cost < 4*p.handOffCost {
		return 1
	}
	return min(p.Threads(), int(math.Sqrt(float64(cost/p.handOffCost))))
}

func (p *Pool) run(job Job, workers int, brief bool) {
	defer FlushDenormals()()
	if workers == 1 || p.isSerial(brief) {
		for worker := range workers {
			job.Do(worker, workers)
		}
		return
	}
	helpers := p.helpers[:workers-1]
	timed := brief && p.serialFallback.wantsTiming()
	for _, h := range helpers {
		if timed && h.worker == workers-1 {
			p.serialFallback.noteOffer(h.offerTimed(job, workers))
		} else {
			h.offer(job, workers)
		}
	}
	defer p.join(helpers, brief)
	job.Do(0, workers)
	for _, h := range helpers {
		if h.withdraw() {
			job.Do(h.worker, workers)
		}
	}
}

// join waits for the shares that helpers have taken, and passes on a panic.
func (p *Pool) join(helpers []*helper, brief bool) {
	var failure any
	for _, h := range helpers {
		panicked, waited := h.collect()
		if panicked != nil {
			failure = panicked
		}
		if brief {
			p.serialFallback.noteWait(waited)
		}
	}
	if failure != nil {
		panic(failure)
	}
}

// Share returns the part [from, to) of n items that falls to a worker.
func Share(n, worker, workers int) (from, to int) {
	return n * worker / workers, n * (worker + 1) / workers
}
