package linalg

import (
	"cmp"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// A merge turns the eigenpairs of two neighbouring blocks into those of their
// union. In the basis of the blocks' vectors, the union is D + ρ·z·zᵀ.
type merge struct {
	spectrum
	tasks tasks[merge]
	rho   float64
}

// The values of spectrum.halves.
const (
	deflated = iota
	firstHalf
	secondHalf
	bothHalves = firstHalf | secondHalf
)

const (
	// deflationTolerance is the change to a block, relative to its norm, that
	// counts as rounding error.
	deflationTolerance = 0x1p-23

	rootsPerPiece = 32
)

// run merges the first split pairs with the rest. The element that was torn
// out between them is coupling.
func (m *merge) run(pool *kernel.Pool, split int, coupling float64) {
	m.couple(split, coupling)
	kept := m.deflate()
	k := len(kept)
	if k == 0 {
		return
	}
	m.sorted = secular{poles: m.sorted.poles[:k], weights: m.sorted.weights[:k]}
	for j, i := range kept {
		m.sorted.poles[j], m.sorted.weights[j] = m.values[i], m.rho*m.z[i]*m.z[i]
	}

	// Grouped so, the old vectors' blocks of zeros stay out of the products.
	mixedFrom := m.gather(kept, firstHalf, 0)
	mixedTo := m.gather(kept, bothHalves, mixedFrom)
	m.gather(kept, secondHalf, mixedTo)
	m.moveDeflated(kept)

	m.tasks.run(pool, pieces(k, rootsPerPiece), m, (*merge).solveRoots)
	m.combine(pool, 0, mixedTo, 0, split)
	m.combine(pool, mixedFrom, k, split, len(m.values))
}

// couple sets ρ and z, a unit vector made of the elements next to the split.
func (m *merge) couple(split int, coupling float64) {
	m.rho = 2 * math.Abs(coupling)
	for i := range m.values {
		vector := m.vectors.Row(i)
		if i < split {
			m.z[i], m.halves[i] = float64(vector[split-1])*(1/math.Sqrt2), firstHalf
		} else {
			m.z[i], m.halves[i] = float64(vector[split])*math.Copysign(1/math.Sqrt2, coupling), secondHalf
		}
	}
}

// deflate marks the pairs that are eigenpairs of the union already, or become
// so by a rotation. It returns the other rows, whose values ascend strictly.
func (m *merge) deflate() []int {
	sortByValue(m.order, m.values)
	lowest, highest := m.values[m.order[0]], m.values[m.order[len(m.order)-1]]
	tolerance := deflationTolerance * max(math.Abs(lowest), math.Abs(highest), m.rho)

	kept := m.order[:0]
	for _, i := range m.order {
		switch last := len(kept) - 1; {
		case m.rho*math.Abs(m.z[i]) <= tolerance:
			m.halves[i] = deflated
		case last >= 0 && m.rotateOut(kept[last], i, tolerance):
			kept[last] = i
		default:
			kept = append(kept, i)
		}
	}
	return kept
}

// rotateOut deflates pair i by rotating its z into that of pair j, if their
// values are so close that this leaves D diagonal within the tolerance.
func (m *merge) rotateOut(i, j int, tolerance float64) bool {
	zi, zj := m.z[i], m.z[j]
	gap, squares := m.values[j]-m.values[i], zi*zi+zj*zj
	if math.Abs(gap*zi*zj) > tolerance*squares {
		return false
	}
	length := math.Sqrt(squares)
	cos, sin := zj/length, zi/length

	x, y, spare := m.vectors.Row(i), m.vectors.Row(j), m.old.Row(0)
	copy(spare, x)
	kernel.Axpby(x, float32(cos), spare, float32(-sin), y)
	kernel.Axpby(y, float32(sin), spare, float32(cos), y)

	m.values[i] += sin * sin * gap
	m.values[j] -= sin * sin * gap
	m.z[j] = length
	m.halves[j] |= m.halves[i]
	m.halves[i] = deflated
	return true
}

// gather copies the kept pairs with the given halves to old, from row next on,
// and returns the row after them.
func (m *merge) gather(kept []int, halves, next int) int {
	for _, i := range kept {
		if m.halves[i] == halves {
			m.poles[next], m.oldZ[next] = m.values[i], m.z[i]
			copy(m.old.Row(next), m.vectors.Row(i))
			next++
		}
	}
	return next
}

// moveDeflated frees the first rows for the new pairs, by moving the deflated pairs
// among them to later rows that have been gathered.
func (m *merge) moveDeflated(kept []int) {
	from := 0
	for _, to := range kept {
		if to < len(kept) {
			continue
		}
		from += slices.Index(m.halves[from:], deflated)
		m.values[to] = m.values[from]
		copy(m.vectors.Row(to), m.vectors.Row(from))
		from++
	}
}

func (m *merge) solveRoots(_ *kernel.Pool, piece int) {
	k := len(m.sorted.poles)
	first, count := span(piece, rootsPerPiece, k)
	for j := first; j < first+count; j++ {
		r := m.sorted.solve(j)
		m.values[j] = r.origin + r.offset
		// The squared norm of the vector zᵢ/(dᵢ − λ) is f′(λ)/ρ.
		scale := math.Sqrt(m.rho / r.slope)
		inner.poleQuotients(m.weights.Row(j)[:k], m.poles, m.oldZ, r.origin, r.offset, scale)
	}
}

// combine computes columns [left, right) of the new vectors, to which only the
// old vectors [from, to) contribute.
func (m *merge) combine(pool *kernel.Pool, from, to, left, right int) {
	k := len(m.sorted.poles)
	result := m.vectors.Block(0, left, k, right-left)
	if from == to {
		clearOutside(result, 0, 0)
		return
	}
	pool.Gemm(1, m.weights.Block(0, from, k, to-from), m.old.Block(from, left, to-from, right-left), 0, result)
}

// sortByValue fills order with the indices of values, lowest value first.
func sortByValue(order []int, values []float64) {
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		return cmp.Compare(values[i], values[j])
	})
}
