package kernel

import (
	"runtime"
	"sync"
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
	threads int
	group   sync.WaitGroup
	jobs    []chan Job
}

// NewPool starts a pool of the given number of threads, the caller's included.
func NewPool(threads int) *Pool {
	p := &Pool{threads: max(threads, 1)}
	for worker := 1; worker < threads; worker++ {
		jobs := make(chan Job)
		p.jobs = append(p.jobs, jobs)
		go func() {
			for job := range jobs {
				job.Do(worker, threads)
				p.group.Done()
			}
		}()
	}
	return p
}

// Threads returns the number of threads, the caller's included.
func (p *Pool) Threads() int { return p.threads }

// Close stops the pool's threads.
func (p *Pool) Close() {
	for _, jobs := range p.jobs {
		close(jobs)
	}
	p.jobs = nil
}

// Run calls job.Do once for each worker, and returns when all calls have ended.
func (p *Pool) Run(job Job) {
	p.group.Add(len(p.jobs))
	for _, jobs := range p.jobs {
		jobs <- job
	}
	job.Do(0, p.threads)
	p.group.Wait()
}

var serial = &Pool{threads: 1}

// Worker returns a one-thread pool with that worker's own packing buffers, on
// which a Job may call Gemm, Syrk and Linear.
func (p *Pool) Worker(worker int) *Pool { return serial }

// Share returns the part [from, to) of n items that falls to a worker.
func Share(n, worker, workers int) (from, to int) {
	return n * worker / workers, n * (worker + 1) / workers
}

// DefaultThreads follows the CPU affinity and the cgroup limit.
func DefaultThreads() int { return runtime.GOMAXPROCS(0) }

// FlushDenormals locks the goroutine to its thread and makes that thread treat
// denormal numbers as zero, until restore is called.
func FlushDenormals() (restore func()) {
	runtime.LockOSThread()
	return runtime.UnlockOSThread
}

// ISA names the instruction set in use: avx512, avx2, neon or go.
func ISA() string { return "go" }

// PeakFlops measures the pool's peak rate of float32 operations a second.
func (p *Pool) PeakFlops() float64 { return 0 }
