package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/internal/hardware"
)

var (
	nan = float32(math.NaN())
	inf = float32(math.Inf(1))
)

// eachISA runs test with each instruction set that this CPU has.
func eachISA(t *testing.T, test func(t *testing.T)) {
	for _, name := range hardware.ISAs() {
		set := newSet(name)
		t.Run(set.name, func(t *testing.T) {
			use(t, set)
			test(t)
		})
	}
}

// eachFormat runs test in float32 with each instruction set, and in the other formats with the best.
func eachFormat(t *testing.T, test func(t *testing.T, format Format)) {
	eachISA(t, func(t *testing.T) { test(t, Exact) })
	t.Run("rounded", func(t *testing.T) { test(t, Rounded) })
	if FormatFor(true) == Paired {
		t.Run("paired", func(t *testing.T) { test(t, Paired) })
	}
}

func use(t testing.TB, set *kernelSet) {
	before := active
	active = set
	t.Cleanup(func() { active = before })
}

func newPool(t testing.TB, threads int) *Pool {
	pool := NewPool(threads)
	t.Cleanup(pool.Close)
	return pool
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func randomSlice(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = 2*random.Float32() - 1
	}
	return values
}

// sentinelBits is a NaN, so reading it spoils a result. It is a signalling one,
// which arithmetic changes, so writing a result over it shows too.
const sentinelBits = 0x7f81dead

// fenced is a matrix with sentinels before it, after it and in all its gaps.
type fenced struct {
	Matrix
	memory []float32
	offset int
}

// layout is a way to lay out a matrix.
type layout int

const (
	byRows layout = iota
	byColumns
	scattered
)

// newFenced returns random values at a random alignment, with random gaps.
func newFenced(random *rand.Rand, rows, cols int, order layout) fenced {
	m := Matrix{Rows: rows, Cols: cols, RowStride: cols + random.IntN(3), ColStride: 1}
	switch order {
	case byColumns:
		m.RowStride, m.ColStride = 1, rows+random.IntN(3)
	case scattered:
		m.RowStride, m.ColStride = 2*cols+1, 2
	}
	size := 0
	if !m.empty() {
		size = (rows-1)*m.RowStride + (cols-1)*m.ColStride + 1
	}
	const fence = 64
	offset := fence + random.IntN(lineFloats)
	memory := slices.Repeat([]float32{math.Float32frombits(sentinelBits)}, offset+size+fence)
	m.Data = memory[offset : offset+size : offset+size]
	for i := range rows {
		for j := range cols {
			m.Set(i, j, 2*random.Float32()-1)
		}
	}
	return fenced{m, memory, offset}
}

func fencedSlice(random *rand.Rand, n int) fenced {
	return newFenced(random, 1, n, byRows)
}

func (f fenced) clone() fenced {
	f.memory = slices.Clone(f.memory)
	f.Data = f.memory[f.offset:][:len(f.Data)]
	return f
}

func (f fenced) fill(value float32) {
	for i := range f.Rows {
		for j := range f.Cols {
			f.Set(i, j, value)
		}
	}
}

func (f fenced) checkFence(t *testing.T) {
	t.Helper()
	blank := f.clone()
	blank.fill(math.Float32frombits(sentinelBits))
	for i, value := range blank.memory {
		if math.Float32bits(value) != sentinelBits {
			t.Fatalf("%v was written at %d, outside a %d×%d matrix with strides %d and %d",
				value, i-f.offset, f.Rows, f.Cols, f.RowStride, f.ColStride)
		}
	}
}

func isNaN(x float32) bool { return math.IsNaN(float64(x)) }

func sameBits(x, y []float32) bool {
	return slices.EqualFunc(x, y, func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) })
}

// recovered returns the value that run panics with.
func recovered(run func()) (value any) {
	defer func() { value = recover() }()
	run()
	return nil
}
