package linalg

import (
	"sync/atomic"

	"github.com/optzoo/optzoo/host/kernel"
)

// minParallelOrder is the order of matrix below which a second thread costs
// more than it saves.
const minParallelOrder = 96

// threadsFor returns the pool to use on a matrix of the given order.
func threadsFor(pool *kernel.Pool, order int) *kernel.Pool {
	if order < minParallelOrder && pool.Threads() > 1 {
		return pool.Worker(0)
	}
	return pool
}

// tasks deals numbered pieces of work to whichever worker is free. A piece's
// result must not depend on who computes it. The work is a method of T rather
// than a closure, which would be allocated on every run.
type tasks[T any] struct {
	pool  *kernel.Pool
	count int
	owner *T
	work  func(owner *T, worker *kernel.Pool, piece int)
	taken atomic.Int64
}

// run calls work for each piece in [0, count), giving it a one-thread pool.
func (t *tasks[T]) run(pool *kernel.Pool, count int, owner *T, work func(*T, *kernel.Pool, int)) {
	if pool.Threads() == 1 {
		for piece := range count {
			work(owner, pool, piece)
		}
		return
	}
	t.pool, t.count, t.owner, t.work = pool, count, owner, work
	t.taken.Store(0)
	pool.Run(t)
}

// Do implements kernel.Job.
func (t *tasks[T]) Do(worker, _ int) {
	for {
		piece := int(t.taken.Add(1)) - 1
		if piece >= t.count {
			return
		}
		t.work(t.owner, t.pool.Worker(worker), piece)
	}
}

// pieces returns how many pieces of the given size cover n items.
func pieces(n, size int) int {
	return (n + size - 1) / size
}

// span returns the items in one of those pieces.
func span(piece, size, n int) (first, count int) {
	first = piece * size
	return first, min(size, n-first)
}
