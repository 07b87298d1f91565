package kernel

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// A sleeping thread is slow to wake, so each side spins before it sleeps: for
// long while the other is at work on the same job, and briefly between jobs.
const (
	idleSpin = 300 * time.Microsecond
	busySpin = 4 * time.Millisecond
)

// The states of a helper's share. Whoever moves it on from offered runs it.
const (
	idle uint32 = iota
	offered
	taken
	finished
)

// helper is a thread of a pool other than the caller's. What changes hands with
// each job comes first, to share one cache line.
type helper struct {
	state    atomic.Uint32
	stopped  atomic.Bool
	job      Job
	workers  int
	panicked any
	jobReady wakeUp // the helper waits for a job
	jobDone  wakeUp // the caller waits for the helper

	worker int
	_      [40]byte // to 128 bytes, which the allocator aligns
}

func startHelper(worker int) *helper {
	h := &helper{worker: worker}
	h.jobReady.wake = make(chan struct{}, 1)
	h.jobDone.wake = make(chan struct{}, 1)
	go h.serve()
	return h
}

func (h *helper) stop() {
	h.stopped.Store(true)
	h.jobReady.signal()
}

func (h *helper) offer(job Job, workers int) {
	h.job, h.workers = job, workers
	h.state.Store(offered)
	h.jobReady.signal()
}

func (h *helper) offerTimed(job Job, workers int) time.Duration {
	start := time.Now()
	h.offer(job, workers)
	return time.Since(start)
}

// withdraw takes back a share that the helper has not begun.
func (h *helper) withdraw() bool {
	return h.state.Load() == offered && h.state.CompareAndSwap(offered, idle)
}

// collect makes the helper idle. It returns the value of its panic, if any, and roughly how long it waited.
func (h *helper) collect() (panicked any, waited time.Duration) {
	if h.withdraw() || h.state.Load() == idle {
		return nil, 0
	}
	done := func() bool { return h.state.Load() == finished }
	waited = spin(busySpin, done)
	for !done() {
		h.jobDone.sleep(done)
	}
	panicked, h.panicked = h.panicked, nil
	h.state.Store(idle)
	return panicked, waited
}

func (h *helper) serve() {
	for !h.stopped.Load() {
		h.jobReady.sleep(h.wanted)
		h.workWhileWanted()
	}
}

func (h *helper) wanted() bool {
	return h.state.Load() == offered || h.stopped.Load()
}

// workWhileWanted holds its thread only while awake: waking a goroutine that is
// locked to a thread takes two wake-ups instead of one.
func (h *helper) workWhileWanted() {
	defer FlushDenormals()()
	for spin(idleSpin, h.wanted) <= idleSpin && !h.stopped.Load() {
		if h.state.CompareAndSwap(offered, taken) {
			h.work()
			spin(busySpin, func() bool { return h.state.Load() != finished })
		}
	}
}

func (h *helper) work() {
	defer func() {
		if h.panicked = recover(); h.panicked != nil {
			h.panicked = withStack(h.panicked)
		}
		h.state.Store(finished)
		h.jobDone.signal()
	}()
	h.job.Do(h.worker, h.workers)
}

// withStack keeps the place of a run-time fault, which the caller's stack won't show.
func withStack(panicked any) any {
	if fault, ok := panicked.(runtime.Error); ok {
		return fmt.Errorf("%w\n\n%s", fault, debug.Stack())
	}
	return panicked
}
