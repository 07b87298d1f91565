package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/task/model"
)

type shape struct{ m, n, k int }

// testShapes has every shape of tile, and cases for each path and each blocked loop.
func testShapes(random *rand.Rand) []shape {
	shapes := []shape{
		{0, 3, 2}, {3, 0, 2}, {3, 2, 0}, {40, 700, 0}, // nothing to multiply
		{259, 1, 99}, {70, 3, 130}, {1, 261, 75}, {2, 50, 333}, {1, 1, 5000}, // dot products
		{128, 100, 1}, {128, 100, 9}, {100, 9, 128}, {1, 100, 128},
		{7, 37, maxDepth + 9}, {3, blockFloats/maxDepth + 70, 2 * maxDepth}, // several blocks
		{packedARows + 11, 200, 170},                    // packed a
		{7, 60, swapFromDepth}, {15, 130, maxDepth + 3}, // swapped
		{packedARows + 1, 2*wideBlockFloats/maxDepth + 9, maxDepth + 5}, // a is packed whole, in any format
		{9, 20, 3001}, // cut along the depth
	}
	for rows := 1; rows <= tileRows; rows++ {
		for _, n := range []int{1, 4, 7, 8, 11, 16, 17, 32, 46, 48, 63, 64, 65, 80} {
			shapes = append(shapes, shape{rows + tileRows*random.IntN(3), n, 1 + random.IntN(20)})
		}
	}
	return shapes
}

// checkProduct compares got with the operands' product in float64. o.c is c as it was.
func checkProduct(t *testing.T, o operands, got fenced) {
	t.Helper()
	got.checkFence(t)
	// The rounding errors of k additions add up like a random walk.
	tolerance := (4 + math.Sqrt(float64(o.a.Cols))) * 0x1p-24
	rows, columns := rowsAsFactors(o.a, o.format), rowsAsFactors(o.b.T(), o.format)
	for j := range got.Cols {
		if o.rowSums && j == got.Cols-1 { // the sums are of a as it is
			rows = rowsAsFactors(o.a, Exact)
		}
		for i := range got.Rows {
			want, size := exactElement(&o, rows[i], columns[j], i, j)
			if !(math.Abs(float64(got.At(i, j))-want) <= tolerance*size) {
				t.Fatalf("%d×%d×%d, strides a %d,%d b %d,%d, alpha %v, beta %v: element (%d, %d) is %v, want %v",
					got.Rows, got.Cols, o.a.Cols, o.a.RowStride, o.a.ColStride, o.b.RowStride, o.b.ColStride,
					o.alpha, o.beta, i, j, got.At(i, j), want)
			}
		}
	}
}

// factor is a row of a, or a column of b, in float64.
type factor struct{ values, magnitudes []float64 }

func rowsAsFactors(m Matrix, format Format) []factor {
	rows := make([]factor, m.Rows)
	for i := range rows {
		rows[i] = factor{make([]float64, m.Cols), make([]float64, m.Cols)}
		for l := range m.Cols {
			x := m.At(i, l)
			if format != Exact {
				x = model.BFloat16.Nearest(x)
			}
			rows[i].values[l], rows[i].magnitudes[l] = float64(x), math.Abs(float64(x))
		}
	}
	return rows
}

// exactElement also returns the sum of the terms' magnitudes.
func exactElement(o *operands, row, column factor, i, j int) (value, size float64) {
	add := func(x, y float32) {
		term := float64(x) * float64(y)
		value, size = value+term, size+math.Abs(term)
	}
	value, size = floats.Dot(row.values, column.values), floats.Dot(row.magnitudes, column.magnitudes)
	value, size = value*float64(o.alpha), size*math.Abs(float64(o.alpha))
	if o.beta != 0 {
		add(o.beta, o.c.At(i, j))
	}
	if !o.bias.empty() {
		add(1, o.bias.At(0, j))
	}
	if o.relu {
		value = max(value, 0)
	}
	return value, size
}

// randomUpdate returns factors and a c, which is NaN if it must not be read.
func randomUpdate(random *rand.Rand, m, n int) (alpha, beta float32, c fenced) {
	alpha = []float32{1, -0.75}[random.IntN(2)]
	beta = []float32{0, 1, 0.5}[random.IntN(3)]
	c = newFenced(random, m, n, byRows)
	if beta == 0 {
		c.fill(nan)
	}
	return alpha, beta, c
}

// eagerPool cuts up even small products.
func eagerPool(t *testing.T, threads int) *Pool {
	pool := newPool(t, threads)
	pool.handOffCost = 500
	return pool
}

func testPools(t *testing.T) []*Pool {
	return []*Pool{eagerPool(t, 1), eagerPool(t, 2), eagerPool(t, 3), eagerPool(t, 4)}
}

func TestGemm(t *testing.T) {
	layouts := [][2]layout{
		{byRows, byRows}, {byRows, byColumns}, {byColumns, byRows}, {byColumns, byColumns}, {scattered, scattered},
	}
	eachFormat(t, func(t *testing.T, format Format) {
		random, pools := newRandom(), testPools(t)
		for _, s := range testShapes(random) {
			for i, order := range layouts {
				a, b := newFenced(random, s.m, s.k, order[0]), newFenced(random, s.k, s.n, order[1])
				alpha, beta, before := randomUpdate(random, s.m, s.n)
				c := before.clone()
				Multiplier{pools[(i+s.n)%len(pools)], format}.Gemm(alpha, a.Matrix, b.Matrix, beta, c.Matrix)
				checkProduct(t, operands{a: a.Matrix, b: b.Matrix, c: before.Matrix, alpha: alpha, beta: beta, format: format}, c)
			}
		}
	})
}

// checkOuter compares c with aᵀ·b, and its further column, if it has one, with a's column sums.
func checkOuter(t *testing.T, format Format, a, b Matrix, c fenced) {
	t.Helper()
	extended := Dense(slices.Repeat([]float32{1}, b.Rows*c.Cols), b.Rows, c.Cols)
	Copy(extended.Block(0, 0, b.Rows, b.Cols), b)
	checkProduct(t, operands{a: a.T(), b: extended, alpha: 1, format: format, rowSums: c.Cols > b.Cols}, c)
}

func TestSumOuter(t *testing.T) {
	random, pools := newRandom(), testPools(t)
	transposedWhole := shape{packedARows + 5, wideBlockFloats/200 + 1, 200}
	for i, s := range append(testShapes(random), shape{260, 70, 600}, shape{33, 500, 300}, transposedWhole) {
		for extra := range 2 {
			format := FormatFor((i+extra)%3 == 0)
			a, b := newFenced(random, s.k, s.m, byRows), newFenced(random, s.k, s.n, byRows)
			c := newFenced(random, s.m, s.n+extra, byRows)
			c.fill(nan)
			Multiplier{pools[(i+extra)%len(pools)], format}.SumOuter(a.Matrix, b.Matrix, c.Matrix)
			checkOuter(t, format, a.Matrix, b.Matrix, c)
		}
	}
}

func TestDeferredOuter(t *testing.T) {
	eachFormat(t, func(t *testing.T, format Format) {
		random, pools := newRandom(), testPools(t)
		var deferred DeferredOuter
		for i, s := range testShapes(random) {
			a, b := newFenced(random, s.k, s.m, byRows), newFenced(random, s.k, s.n, byRows)
			c := newFenced(random, s.m, s.n+i%2, byRows)
			c.fill(nan)
			pool, spoiltA, spoiltB := pools[i/2%len(pools)], a.clone(), b.clone()
			Multiplier{pool, format}.DeferOuter(&deferred, spoiltA.Matrix, spoiltB.Matrix, c.Matrix)
			spoiltA.fill(nan)
			spoiltB.fill(nan)
			pool.Run(jobFunc(func(worker, workers int) {
				from, to := Share(s.m, worker, workers)
				pool.Worker(worker).FinishRows(&deferred, from, c.Block(from, 0, to-from, c.Cols), [][]float32{a.Data, nil, b.Data})
			}))
			checkOuter(t, format, a.Matrix, b.Matrix, c)
		}
	})
}

func TestLinear(t *testing.T) {
	eachFormat(t, func(t *testing.T, format Format) {
		random, pools := newRandom(), testPools(t)
		for i, s := range testShapes(random) {
			for _, bias := range []bool{false, true} {
				x, y := newFenced(random, s.m, s.k, byRows), newFenced(random, s.m, s.n, byRows)
				y.fill(nan)
				w := newFenced(random, s.n, s.k+1, byRows).Matrix
				want := operands{a: x.Matrix, b: w.T().Block(0, 0, s.k, s.n), alpha: 1, format: format, relu: random.IntN(2) == 0}
				if bias {
					want.bias = w.T().Block(s.k, 0, 1, s.n)
				} else {
					w.Cols--
				}
				Multiplier{pools[i%len(pools)], format}.Linear(x.Matrix, w, bias, want.relu, y.Matrix)
				checkProduct(t, want, y)
			}
		}
	})
}

func TestSyrk(t *testing.T) {
	sizes := [][2]int{
		{0, 3}, {5, 0}, {40, 0}, {1, 1}, {1, 200}, {2, 90}, {3, 400}, {7, 5}, {17, 1}, {65, 30}, {131, 19},
		{27, 2000}, {blockFloats/maxDepth + 30, maxDepth},
	}
	eachFormat(t, func(t *testing.T, format Format) {
		random, pools := newRandom(), testPools(t)
		for _, size := range sizes {
			n, k := size[0], size[1]
			for i, pool := range pools {
				if n*n*k > 1e7 && i > 0 {
					break
				}
				a := newFenced(random, n, k, layout((n+i)%2))
				alpha, beta, before := randomUpdate(random, n, n)
				c := before.clone()
				for i := range n {
					for j := range i {
						before.Set(j, i, before.At(i, j))
						c.Set(j, i, nan)
					}
				}
				Multiplier{pool, format}.Syrk(alpha, a.Matrix, beta, c.Matrix)
				checkProduct(t, operands{a: a.Matrix, b: a.T(), c: before.Matrix, alpha: alpha, beta: beta, format: format}, c)
				checkSymmetric(t, c.Matrix)
			}
		}
	})
}

func checkSymmetric(t *testing.T, c Matrix) {
	t.Helper()
	for i := range c.Rows {
		for j := range i {
			if c.At(i, j) != c.At(j, i) {
				t.Fatalf("size %d: element (%d, %d) is %v, and its mirror image %v", c.Rows, i, j, c.At(i, j), c.At(j, i))
			}
		}
	}
}

func TestNonFiniteInputSpoilsOnlyItsOwnOutputs(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		random, pool := newRandom(), eagerPool(t, 2)
		for _, s := range []shape{{9, 21, 30}, {9, 1, 99}, {40, 70, maxDepth + 1}} {
			x, w := newFenced(random, s.m, s.k, byRows), newFenced(random, s.n, s.k+1, byRows)
			y := newFenced(random, s.m, s.n, byRows)
			x.Set(3, 5, nan)
			x.Set(7, 0, inf)
			pool.Linear(x.Matrix, w.Matrix, true, true, y.Matrix)
			for i := range s.m {
				for j, got := range y.Row(i) {
					if isNaN(got) != (i == 3) || (got == inf) != (i == 7 && w.At(j, 0) > 0) {
						t.Fatalf("%v: element (%d, %d) is %v", s, i, j, got)
					}
				}
			}
		}
	})
}

func TestProductsRepeatTheirBitsAndAllocateNothing(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		random, pool := newRandom(), eagerPool(t, 3)
		for _, s := range []shape{{50, 90, 70}, {300, 1, 100}, {10, 20, 2000}, {21, 300, 90}} {
			x, w := newFenced(random, s.m, s.k, layout(1-s.m%2)), newFenced(random, s.n, s.k+1, byRows)
			b := w.T().Block(0, 0, s.k, s.n)
			c := Dense(make([]float32, s.m*s.n), s.m, s.n)
			square := Dense(make([]float32, s.n*s.n), s.n, s.n)
			for name, product := range map[string]func() Matrix{
				"Gemm":   func() Matrix { pool.Gemm(2, x.Matrix, b, 0, c); return c },
				"Linear": func() Matrix { pool.Linear(x.Matrix, w.Matrix, true, true, c); return c },
				"Syrk":   func() Matrix { pool.Syrk(2, w.Matrix, 0, square); return square },
			} {
				first := append([]float32(nil), product().Data...)
				allocations := testing.AllocsPerRun(10, func() {
					if !sameBits(product().Data, first) {
						t.Errorf("%s of %v gave other bits", name, s)
					}
				})
				if allocations > 0 {
					t.Errorf("%s of %v allocates %v times", name, s, allocations)
				}
			}
		}
	})
}

func TestProductsInsideAJob(t *testing.T) {
	for _, threads := range []int{1, 3} {
		random, pool := newRandom(), newPool(t, threads)
		a, b := newFenced(random, 60, 40, byRows), newFenced(random, 40, 50, byColumns)
		c := newFenced(random, 60, 50, byRows)
		pool.Run(jobFunc(func(worker, workers int) {
			from, to := Share(a.Rows, worker, workers)
			pool.Worker(worker).Gemm(1, a.Block(from, 0, to-from, a.Cols), b.Matrix, 0, c.Block(from, 0, to-from, c.Cols))
		}))
		checkProduct(t, operands{a: a.Matrix, b: b.Matrix, alpha: 1}, c)
	}
}

func TestBadShapesPanic(t *testing.T) {
	pool := newPool(t, 1)
	dense := func(rows, cols int) Matrix { return Dense(make([]float32, rows*cols), rows, cols) }
	short := Matrix{make([]float32, 5), 2, 3, 3, 1}
	for want, misuse := range map[string]func(){
		"2×3 and a 4×2 matrix is not 2×2": func() { pool.Gemm(1, dense(2, 3), dense(4, 2), 0, dense(2, 2)) },
		"2×3 and a 2×4 matrix is not 2×4": func() { pool.Linear(dense(2, 3), dense(4, 3), true, false, dense(2, 4)) },
		"does not fit in 5 elements":      func() { pool.Syrk(1, short, 0, dense(2, 2)) },
		"has ColStride 2":                 func() { pool.Syrk(1, dense(2, 3), 0, dense(2, 2).T()) },
		"cannot copy a 3×2":               func() { Copy(dense(2, 3), dense(3, 2)) },
		"no 2×2 block at (1, 0)":          func() { dense(2, 3).Block(1, 0, 2, 2) },
	} {
		if got := fmt.Sprint(recovered(misuse)); !strings.Contains(got, want) {
			t.Errorf("panic %q, want one with %q", got, want)
		}
	}
}
