package linalg

import "github.com/optzoo/optzoo/host/engine/native/kernel"

const (
	// panelSteps is how many reflections are gathered before they are applied.
	panelSteps = 32

	// updateRows is the height of the strips in which they are applied.
	updateRows = 48

	// minParallelProduct is the order from which threads share a product A·v.
	minParallelProduct = 320
)

// A reduction brings a symmetric matrix to tridiagonal form, T = Qᵀ·A·Q with
// Q = H₀·H₁·…, by the blocked method of Dongarra, Hammarling and Sorensen.
//
// Step k changes A to H·A·H = A − v·wᵀ − w·vᵀ. A panel of steps only records its
// v and w, corrects for them what it reads of A, and ends with one Gemm.
type reduction struct {
	tasks tasks[reduction]

	// a is padded with zeros to a multiple of lanes. Its upper triangle and its
	// lanes × lanes diagonal blocks are kept current. Step k leaves v in row k.
	a kernel.Matrix

	panel    kernel.Matrix // rows v, w, v, w, …
	swapped  kernel.Matrix // rows w, v, w, v, …
	partials kernel.Matrix // each worker's part of A·v
	weights  [2 * panelSteps]float32
	step     int
}

// reserve makes room for matrices up to the given order.
func (r *reduction) reserve(space *workspace, order, threads int) {
	r.panel, r.swapped = space.matrix(2*panelSteps, order), space.matrix(2*panelSteps, order)
	r.partials = space.matrix(threads, order)
}

// reduce writes T's diagonal to d and its off-diagonal to the start of e.
func (r *reduction) reduce(pool *kernel.Pool, a kernel.Matrix, d, e []float64) {
	r.a = a
	r.panel.Cols, r.swapped.Cols, r.partials.Cols = a.Cols, a.Cols, a.Cols
	clearOutside(r.panel, 0, 0)

	last := len(d) - 1
	for k := range d {
		r.step = k
		if k > 0 && k%panelSteps == 0 {
			r.applyPanel(pool)
		}
		x := r.currentRow()
		d[k] = float64(x[k])
		if k == last {
			clear(x)
			break
		}
		clear(x[:k+1])
		beta, tau := makeReflector(x[k+1:])
		e[k] = float64(beta)
		r.record(pool, tau)
	}
}

// recorded returns how many of the panel's rows are in use.
func (r *reduction) recorded() int {
	return 2 * (r.step % panelSteps)
}

// currentRow brings the step's row of A up to date, and returns it.
func (r *reduction) currentRow() []float32 {
	for i := range r.recorded() {
		r.weights[i] = r.panel.Row(i)[r.step]
	}
	x := r.a.Row(r.step)
	r.subtractPanel(x, aligned(r.step))
	return x
}

// subtractPanel subtracts Σ (v·wᵀ + w·vᵀ)·x from y[from:], given the panel's
// products with x in weights.
func (r *reduction) subtractPanel(y []float32, from int) {
	count := r.recorded()
	for i := 0; i < count; i += 2 {
		r.weights[i], r.weights[i+1] = r.weights[i+1], r.weights[i]
	}
	inner.subtractRows(y[from:], r.panel.Data[from:], r.panel.RowStride, r.weights[:count], 1)
}

// record adds the step's v and w to the panel: w = τ·y − ½τ²(yᵀv)·v for y = A·v.
func (r *reduction) record(pool *kernel.Pool, tau float32) {
	count, from := r.recorded(), aligned(r.step+1)
	v, w := r.panel.Row(count), r.panel.Row(count+1)
	copy(v[from:], r.a.Row(r.step)[from:])
	if tau == 0 {
		clear(w)
		return
	}
	y := r.multiply(pool)
	dots := r.weights[:pieces(count, dotGroup)*dotGroup]
	inner.dotRows(dots, r.panel.Data[from:], r.panel.RowStride, v[from:])
	r.subtractPanel(y, from)
	clear(y[from : r.step+1])

	v, w, y = v[from:], w[from:], y[from:]
	kernel.Axpby(w, tau, y, -tau*tau/2*float32(kernel.Dot(y, v)), v)
}

// multiply returns A·v for A as of the panel's start. Only the elements after
// the step's have a meaning.
func (r *reduction) multiply(pool *kernel.Pool) []float32 {
	from := aligned(r.step + 1)
	y := r.partials.Row(0)
	if r.a.Cols-from < minParallelProduct {
		r.Do(0, 1)
		return y
	}
	pool.Run(r)
	for worker := 1; worker < pool.Threads(); worker++ {
		kernel.Axpby(y[from:], 1, y[from:], 1, r.partials.Row(worker)[from:])
	}
	return y
}

// Do computes one worker's part of A·v, a product that is bound by the cache's
// speed. So a worker keeps the same strips of A at every step, and visits them
// up and down by turns, starting with those that it read last.
func (r *reduction) Do(worker, workers int) {
	v, y := r.a.Row(r.step), r.partials.Row(worker)
	first, end := (r.step+1)/lanes, r.a.Rows/lanes
	clear(y[first*lanes:])
	for i := first; i < end; i++ {
		strip := i
		if r.step%2 == 1 {
			strip = first + end - 1 - i
		}
		if strip%workers == worker {
			at := strip * lanes
			inner.symmetricStrip(y[at:], r.a.Data[at*r.a.RowStride+at:], r.a.RowStride, v[at:])
		}
	}
}

// applyPanel updates the rest of A with a full panel.
func (r *reduction) applyPanel(pool *kernel.Pool) {
	for i := range r.panel.Rows {
		copy(r.swapped.Row(i ^ 1)[r.step:], r.panel.Row(i)[r.step:])
	}
	rest := r.a.Rows - r.step
	r.tasks.run(threadsFor(pool, rest), pieces(rest, updateRows), r, (*reduction).updateStrip)
}

func (r *reduction) updateStrip(worker *kernel.Pool, piece int) {
	first, count := span(piece, updateRows, r.a.Rows-r.step)
	first += r.step
	depth, width := r.panel.Rows, r.a.Cols-first
	strip := r.a.Block(first, first, count, width)
	worker.Gemm(-1, r.panel.Block(0, first, depth, count).T(), r.swapped.Block(0, first, depth, width), 1, strip)
}
