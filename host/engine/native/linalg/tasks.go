package linalg

import "github.com/optzoo/optzoo/host/engine/native/kernel"

// minParallelOrder is the order of matrix below which a second thread costs
// more than it saves.
const minParallelOrder = 96

// threadsFor returns the pool to use on a matrix of the given order.
func threadsFor(pool *kernel.Pool, order int) *kernel.Pool {
	if order < minParallelOrder {
		return pool.Worker(0)
	}
	return pool
}

// tasks deals numbered pieces of work to a pool's workers. The work is a method
// of T rather than a closure, which would be allocated on every run.
type tasks[T any] struct {
	pool  *kernel.Pool
	count int
	owner *T
	work  func(owner *T, worker *kernel.Pool, piece int)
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
	pool.Run(t)
}

// Do takes a worker's pieces. They are dealt back and forth, 0 1 2 2 1 0 0 1 …,
// which evens out the shrinking strips of a triangle.
func (t *tasks[T]) Do(worker, workers int) {
	for piece := range t.count {
		if position := piece % (2 * workers); position == worker || position == 2*workers-1-worker {
			t.work(t.owner, t.pool.Worker(worker), piece)
		}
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
