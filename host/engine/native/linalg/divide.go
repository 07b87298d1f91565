package linalg

import (
	"math"
	"math/bits"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// A division finds the eigenpairs of a symmetric tridiagonal matrix by Cuppen's
// divide and conquer. Tearing out an off-diagonal element leaves two smaller
// matrices and a term of rank one. Here all are torn out, and the 1×1 matrices
// that remain are merged in pairs, then those in pairs, and so on.
type division struct {
	tasks  tasks[division]
	whole  spectrum
	e      []float64
	merges []merge // one for each subtree, as those are solved side by side
}

// solve overwrites the diagonal s.values with the eigenvalues, in no order, and
// sets s.vectors. The off-diagonal is e.
func (d *division) solve(pool *kernel.Pool, s spectrum, e []float64) {
	d.whole, d.e = s, e
	n := len(s.values)
	for i, coupling := range e[:n-1] {
		s.values[i] -= math.Abs(coupling)
		s.values[i+1] -= math.Abs(coupling)
	}

	threads := min(pool.Threads(), pieces(n, leafOrder))
	subtrees := 1 << bits.Len(uint(threads-1))
	if cap(d.merges) < subtrees {
		d.merges = make([]merge, subtrees)
	}
	d.merges = d.merges[:subtrees]
	d.tasks.run(pool, subtrees, d, (*division).solveSubtree)
	for width := 2; width <= subtrees; width *= 2 {
		for i := 0; i < subtrees; i += width {
			d.join(pool, &d.merges[0], d.start(i), d.start(i+width/2), d.start(i+width))
		}
	}
}

// start returns the first row of a subtree.
func (d *division) start(subtree int) int {
	return subtree * len(d.whole.values) / len(d.merges)
}

func (d *division) solveSubtree(worker *kernel.Pool, subtree int) {
	from, to := d.start(subtree), d.start(subtree+1)
	for i := from; i < to; i++ {
		vector := d.whole.vectors.Row(i)
		clear(vector)
		vector[i] = 1
	}
	d.conquer(worker, &d.merges[subtree], from, to)
}

func (d *division) conquer(worker *kernel.Pool, m *merge, from, to int) {
	if to-from == 1 {
		return
	}
	middle := (from + to) / 2
	d.conquer(worker, m, from, middle)
	d.conquer(worker, m, middle, to)
	d.join(worker, m, from, middle, to)
}

func (d *division) join(pool *kernel.Pool, m *merge, from, middle, to int) {
	m.spectrum = d.whole.part(from, to)
	m.run(threadsFor(pool, to-from), middle-from, d.e[middle-1])
}

// A spectrum holds the eigenpairs of a diagonal block, and the room to merge
// them in. Blocks that don't overlap have room that doesn't either.
type spectrum struct {
	values  []float64
	vectors kernel.Matrix // as rows

	z       []float64     // the rank-one term, in the basis of vectors
	halves  []int         // for each vector, the halves in which it is not zero
	order   []int         // rows, by value
	sorted  secular       // the pairs that remain after deflation
	poles   []float64     // their values, in the order of old
	oldZ    []float64     // their z, likewise
	old     kernel.Matrix // their vectors, grouped by halves
	weights kernel.Matrix // the new vectors, in the basis of old
}

// newSpectrum takes three matrices that are at least n × n.
func newSpectrum(space *workspace, n int, vectors, old, weights kernel.Matrix) spectrum {
	return spectrum{
		values:  space.doubles.take(n),
		vectors: vectors,
		z:       space.doubles.take(n),
		halves:  space.indices.take(n),
		order:   space.indices.take(n),
		sorted:  secular{poles: space.doubles.take(n), weights: space.doubles.take(n)},
		poles:   space.doubles.take(n),
		oldZ:    space.doubles.take(n),
		old:     old,
		weights: weights,
	}
}

func (s *spectrum) part(from, to int) spectrum {
	n := to - from
	return spectrum{
		values:  s.values[from:to],
		vectors: s.vectors.Block(from, from, n, n),
		z:       s.z[from:to],
		halves:  s.halves[from:to],
		order:   s.order[from:to],
		sorted:  secular{poles: s.sorted.poles[from:to], weights: s.sorted.weights[from:to]},
		poles:   s.poles[from:to],
		oldZ:    s.oldZ[from:to],
		old:     s.old.Block(from, 0, n, n),
		weights: s.weights.Block(from, 0, n, n),
	}
}
