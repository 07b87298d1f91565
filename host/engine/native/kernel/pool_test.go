package kernel

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

type jobFunc func(worker, workers int)

func (f jobFunc) Do(worker, workers int) { f(worker, workers) }

// onOwnThreads makes every helper run its own share, by holding up the caller.
func onOwnThreads(job jobFunc) jobFunc {
	var started atomic.Int32
	return func(worker, workers int) {
		started.Add(1)
		for int(started.Load()) < workers {
			time.Sleep(10 * time.Microsecond)
		}
		job(worker, workers)
	}
}

func TestEachShareRunsOnce(t *testing.T) {
	const runs = 2000
	var pools sync.WaitGroup
	for _, threads := range []int{1, 2, 5} {
		pools.Go(func() {
			pool, counts := newPool(t, threads), make([]int, threads)
			job := jobFunc(func(worker, _ int) { counts[worker]++ })
			for run := range runs {
				switch run % 200 {
				case 0:
					time.Sleep(2 * idleSpin) // the helpers fall asleep
					pool.Run(job)
				case 1:
					pool.Run(onOwnThreads(job))
				default:
					pool.Run(job)
				}
			}
			if !slices.Equal(counts, slices.Repeat([]int{runs}, threads)) {
				t.Errorf("the shares of %d jobs ran %v times", runs, counts)
			}
		})
	}
	pools.Wait()
}

func TestLargerJobsGetMoreWorkers(t *testing.T) {
	pool := newPool(t, 4)
	for handOffs, want := range map[int]int32{0: 1, 3: 1, 4: 2, 9: 3, 1000: 4} {
		var shares atomic.Int32
		pool.RunSized(jobFunc(func(worker, workers int) {
			if shares.Add(1); worker >= workers || workers != int(want) {
				t.Errorf("a job of %d hand-offs ran as worker %d of %d, want %d workers", handOffs, worker, workers, want)
			}
		}), handOffs*HandOffCost)
		if shares.Load() != want {
			t.Errorf("a job of %d hand-offs had %d shares, want %d", handOffs, shares.Load(), want)
		}
	}
}

func TestRunWaitsForASlowHelper(t *testing.T) {
	done := false
	newPool(t, 2).Run(onOwnThreads(func(worker, _ int) {
		if worker == 1 {
			time.Sleep(10 * busySpin)
			done = true
		}
	}))
	if !done {
		t.Error("Run returned before its helper")
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	pool := newPool(t, 3)
	for faulty := range pool.Threads() {
		var ended atomic.Int32
		got := recovered(func() {
			pool.Run(onOwnThreads(func(worker, _ int) {
				if worker == faulty {
					panic(worker)
				}
				time.Sleep(time.Millisecond)
				ended.Add(1)
			}))
		})
		if got != faulty || ended.Load() != 2 {
			t.Errorf("a panic in worker %d arrived as %v, after %d other shares", faulty, got, ended.Load())
		}
	}
}

func TestFaultInAHelperKeepsItsStack(t *testing.T) {
	onlyFirst := make([]int, 1)
	err, _ := recovered(func() {
		newPool(t, 2).Run(onOwnThreads(func(worker, _ int) { onlyFirst[worker]++ }))
	}).(error)
	var fault runtime.Error
	if !errors.As(err, &fault) || !strings.Contains(err.Error(), t.Name()) {
		t.Errorf("got %v", err)
	}
}

func waitUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestIdleHelpersSleepAndClosedOnesEnd(t *testing.T) {
	before := runtime.NumGoroutine()
	pool := NewPool(2)
	pool.Run(onOwnThreads(func(_, _ int) {}))
	waitUntil(t, "the helper sleeps", pool.helpers[0].jobReady.asleep.Load)
	pool.Close()
	pool.Close()
	waitUntil(t, "the helper ends", func() bool { return runtime.NumGoroutine() <= before })
}

func TestRunAllocatesNothing(t *testing.T) {
	pool, job := newPool(t, 3), jobFunc(func(_, _ int) {})
	if allocations := testing.AllocsPerRun(100, func() { pool.Run(job) }); allocations > 0 {
		t.Errorf("Run allocates %v times", allocations)
	}
}

func TestSharesTileTheRange(t *testing.T) {
	for n := range 20 {
		for workers := 1; workers <= 7; workers++ {
			next := 0
			for worker := range workers {
				from, to := Share(n, worker, workers)
				if from != next || to-from < n/workers || to-from > ceilDiv(n, workers) {
					t.Fatalf("share %d of %d of %d items is [%d, %d)", worker, workers, n, from, to)
				}
				next = to
			}
			if next != n {
				t.Fatalf("%d shares of %d items end at %d", workers, n, next)
			}
		}
	}
}

func flushesDenormals() bool {
	x := []float32{0x1p-100}
	Affine(x, 0x1p-40, x, 0)
	return sameBits(x, []float32{0})
}

func TestFlushDenormals(t *testing.T) {
	if flushBits == 0 {
		t.Skip("plain Go keeps denormals")
	}
	restore := FlushDenormals()
	FlushDenormals()()
	during := flushesDenormals()
	restore()
	if !during {
		t.Error("denormals are kept")
	}
	newPool(t, 3).Run(onOwnThreads(func(worker, _ int) {
		if !flushesDenormals() {
			t.Errorf("worker %d keeps denormals", worker)
		}
	}))
	if flushesDenormals() {
		t.Error("denormals are still flushed")
	}
}

func TestThePeakCountsTheRoundsThatEveryWorkerRan(t *testing.T) {
	var ran atomic.Int64
	count := func(rounds int) { ran.Add(int64(rounds)) }

	job := peakJob{peak: count}
	for ran.Load() == 0 {
		job.deadline = time.Now().Add(time.Millisecond)
		newPool(t, 2).Run(&job)
	}
	if counted := job.rounds.Load(); counted != ran.Load() {
		t.Errorf("%d rounds were counted, and %d run", counted, ran.Load())
	}
}
