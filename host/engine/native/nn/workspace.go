package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
)

// A Workspace is the memory that a pass needs only during one call. It serves one goroutine
// at a time, and any number of passes, however their calls interleave.
type Workspace struct {
	crew
	workers  []crew // of one thread each, for use inside a job
	scratch  []scratch
	job      rangeJob
	moments  momentJob
	deferred deferrals
}

// A crew is some threads, with the image kernels that run on them.
type crew struct {
	pool   *kernel.Pool
	images *conv.Engine
}

func newCrew(pool *kernel.Pool) crew { return crew{pool: pool, images: conv.NewEngine(pool)} }

type scratch struct {
	data  []float32
	taken bool
}

// NewWorkspace makes a workspace for passes that run on a pool.
func NewWorkspace(pool *kernel.Pool) *Workspace {
	work := &Workspace{crew: newCrew(pool)}
	for worker := range pool.Threads() {
		work.workers = append(work.workers, newCrew(pool.Worker(worker)))
	}
	return work
}

// take lends n values, of any content. It always picks the first free buffer, so a
// call that has run once finds every buffer large enough the next time.
func (w *Workspace) take(n int) []float32 {
	i := 0
	for i < len(w.scratch) && w.scratch[i].taken {
		i++
	}
	if i == len(w.scratch) {
		w.scratch = append(w.scratch, scratch{})
	}
	s := &w.scratch[i]
	s.data, s.taken = sized(s.data, n), true
	return s.data
}

// release takes back a buffer. It ignores memory that is not the workspace's.
func (w *Workspace) release(data []float32) {
	if s := w.find(data); s != nil {
		s.taken = false
	}
}

// writable returns data if it is the workspace's, and else takes a buffer of its size.
func (w *Workspace) writable(data []float32) []float32 {
	if w.find(data) != nil {
		return data
	}
	return w.take(len(data))
}

// writableCopy is writable, with data's values.
func (w *Workspace) writableCopy(data []float32) []float32 {
	own := w.writable(data)
	w.copy(own, data)
	return own
}

func (w *Workspace) find(data []float32) *scratch {
	for i := range w.scratch {
		if same(w.scratch[i].data, data) {
			return &w.scratch[i]
		}
	}
	return nil
}

// same reports whether two slices begin at one address.
func same(a, b []float32) bool { return len(a) > 0 && len(b) > 0 && &a[0] == &b[0] }

// sized returns a slice of length n, in data's memory if that is large enough.
func sized(data []float32, n int) []float32 {
	if cap(data) < n {
		return kernel.Allocate(n)
	}
	return data[:n]
}
