package enginetest

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func checkElementwise(b *bench) {
	const p, q = 0.75, 1.5
	x, y, w, z := b.drawn(5, 37, -2, 2), b.drawn(5, 37, 0.5, 2), b.drawn(5, 37, -2, 2), b.blank(5, 37)
	xs, ys, ws := b.elements(x), b.elements(y), b.elements(w)
	for op, formula := range map[proto.Op]func(x, y, w float64) float64{
		proto.Op_OP_FILL:     func(_, _, _ float64) float64 { return p },
		proto.Op_OP_COPY:     func(x, _, _ float64) float64 { return x },
		proto.Op_OP_AFFINE:   func(x, _, _ float64) float64 { return p*x + q },
		proto.Op_OP_COMBINE:  func(x, y, _ float64) float64 { return p*x + q*y },
		proto.Op_OP_MUL_ADD:  func(x, y, w float64) float64 { return p*x*y + q*w },
		proto.Op_OP_DIV_SQRT: func(x, y, _ float64) float64 { return x / (math.Sqrt(p*y) + q) },
		proto.Op_OP_MUL:      func(x, y, _ float64) float64 { return x * y },
		proto.Op_OP_DIV:      func(x, y, _ float64) float64 { return x / y },
		proto.Op_OP_MIN:      func(x, y, _ float64) float64 { return min(x, y) },
		proto.Op_OP_MAX:      func(x, y, _ float64) float64 { return max(x, y) },
		proto.Op_OP_GREATER:  func(x, y, _ float64) float64 { return truth(x > y) },
		proto.Op_OP_ABS:      func(x, _, _ float64) float64 { return math.Abs(x) },
		proto.Op_OP_SIGN:     func(x, _, _ float64) float64 { return math.Copysign(1, x) },
		proto.Op_OP_EXP:      func(x, _, _ float64) float64 { return math.Exp(x) },
		proto.Op_OP_TANH:     func(x, _, _ float64) float64 { return math.Tanh(x) },
		proto.Op_OP_SQRT:     func(_, y, _ float64) float64 { return math.Sqrt(y) },
		proto.Op_OP_LOG:      func(_, y, _ float64) float64 { return math.Log(y) },
		proto.Op_OP_POW:      func(_, y, _ float64) float64 { return math.Pow(y, p) },
	} {
		in := [3]engine.Tensor{x, y, w}
		if op == proto.Op_OP_SQRT || op == proto.Op_OP_LOG || op == proto.Op_OP_POW {
			in[0] = y
		}
		b.list(func() {
			b.Calculate(1, proto.Function_FUNCTION_COPY, constant(p), engine.Number{}, engine.Number{})
			b.Elementwise(op, z, in, [2]engine.Number{scalar(1), constant(q)})
		})
		want := make([]float64, len(xs))
		for i := range want {
			want[i] = formula(xs[i], ys[i], ws[i])
		}
		b.near(op.String(), b.elements(z), want, rounding)
	}
}

// Random views of one tensor overlap in every way. A list must give what its commands would one by one.
func checkOverlappingViews(b *bench) {
	whole := b.blank(400, 400)
	for _, shape := range slices.Repeat([][2]int{{1, 1}, {5, 1}, {1, 7}, {6, 6}, {3, 9}, {190, 190}, {40_000, 1}}, 6) {
		memory := b.Map(whole)
		for i := range memory {
			memory[i] = float32(b.random.IntN(9) - 4)
		}
		want, mark := slices.Clone(memory), b.Top()

		views := make([]engine.Tensor, 6)
		for i := range views {
			v := engine.Tensor{Offset: whole.Offset + []int{0, 1, 40_000, 80_000}[b.random.IntN(4)], Rows: shape[0], Cols: shape[1]}
			if i >= 4 { // inputs that are repeated to fit
				v.Rows, v.Cols = []int{1, v.Rows}[b.random.IntN(2)], []int{1, v.Cols}[b.random.IntN(2)]
			}
			strides := [][2]int{{v.Cols, 1}, {v.Cols, 1}, {v.Cols + 1, 1}, {1, v.Rows}, {2 * v.Cols, 2}}[b.random.IntN(5)]
			v.RowStride, v.ColStride = strides[0], strides[1]
			views[i] = v.Normalized()
		}
		b.list(func() {
			for range 8 {
				z, x, y := views[b.random.IntN(4)], views[b.random.IntN(6)], views[b.random.IntN(6)]
				if b.random.IntN(4) == 0 {
					b.Elementwise(proto.Op_OP_COPY, z, [3]engine.Tensor{x}, [2]engine.Number{})
					combine(want, whole.Offset, z, x, x, 0)
				} else {
					b.Elementwise(proto.Op_OP_COMBINE, z, [3]engine.Tensor{x, y}, [2]engine.Number{constant(1), constant(2)})
					combine(want, whole.Offset, z, x, y, 2)
				}
			}
			b.Release(mark)
		})
		if !slices.Equal(b.Load(whole), want) {
			b.Fatalf("wrong result among the views %+v", views)
		}
	}
}

// combine is z ← x + ay, written plainly, in memory that starts at an offset.
func combine(memory []float32, start int, z, x, y engine.Tensor, a float32) {
	at := func(t engine.Tensor, row, col int) int {
		return t.Offset - start + row%t.Rows*t.RowStride + col%t.Cols*t.ColStride
	}
	before := slices.Clone(memory)
	for row := range z.Rows {
		for col := range z.Cols {
			memory[at(z, row, col)] = before[at(x, row, col)] + a*before[at(y, row, col)]
		}
	}
}

func checkNormal(b *bench) {
	draw := func(seed uint64) []float64 {
		t := b.blank(100, 100)
		b.list(func() { b.Normal(t, seed) })
		return b.elements(t)
	}
	// Each bound is about four standard errors.
	first := draw(7)
	if mean, spread := stat.MeanStdDev(first, nil); math.Abs(mean) > 0.04 || math.Abs(spread-1) > 0.03 {
		b.Errorf("the mean is %v, and the standard deviation %v", mean, spread)
	}
	if !slices.Equal(first, draw(7)) || math.Abs(stat.Correlation(first, draw(8), nil)) > 0.04 {
		b.Error("the draws don't follow the seed")
	}
}

func checkReductions(b *bench) {
	for _, side := range []int{1, 7, 300} {
		x, y := b.drawn(side, side, -3, 1), b.drawn(side, side, 0, 1).Transposed().Normalized()
		b.list(func() {
			b.Reduce(proto.Op_OP_DOT, 1, x, y)
			b.Reduce(proto.Op_OP_SUM, 2, x, engine.Tensor{})
			b.Reduce(proto.Op_OP_MAX_ABS, 3, x, engine.Tensor{})
		})
		xs := b.elements(x)
		for i, want := range []float64{floats.Dot(xs, b.elements(y)), floats.Sum(xs), floats.Norm(xs, math.Inf(1))} {
			b.near("a reduction", []float64{b.Read(engine.Scalar(1 + i))}, []float64{want}, rounding)
		}
	}
}

func checkScalars(b *bench) {
	const x, y, z = 0.1, -3.0, 7.0
	for function, want := range map[proto.Function]float64{
		proto.Function_FUNCTION_COPY: x, proto.Function_FUNCTION_ADD: x + y, proto.Function_FUNCTION_SUB: x - y,
		proto.Function_FUNCTION_MUL: x * y, proto.Function_FUNCTION_DIV: x / y, proto.Function_FUNCTION_POW: 1000,
		proto.Function_FUNCTION_MIN: y, proto.Function_FUNCTION_MAX: x, proto.Function_FUNCTION_LESS: 0,
		proto.Function_FUNCTION_SQRT: math.Sqrt(x), proto.Function_FUNCTION_EXP: math.Exp(x), proto.Function_FUNCTION_LOG: -math.Ln10,
		proto.Function_FUNCTION_ABS: x, proto.Function_FUNCTION_FINITE: 1, proto.Function_FUNCTION_SELECT: y,
	} {
		b.list(func() {
			b.Calculate(40, proto.Function_FUNCTION_COPY, constant(x), engine.Number{}, engine.Number{})
			b.Calculate(40, function, scalar(40), constant(y), constant(z))
		})
		const float64Rounding = 1e-14
		b.near(function.String(), []float64{b.Read(40)}, []float64{want}, float64Rounding)
	}
}

func checkWatching(b *bench) {
	var got []float64
	b.list(func() {
		for i := range 3 {
			b.Calculate(1, proto.Function_FUNCTION_ADD, constant(float64(i)), constant(1), engine.Number{})
			b.Watch(scalar(1))
			got = append(got, b.Watched()...)
		}
		b.Watch(constant(9))
	})
	b.Wait()
	if got = append(got, b.Watched()...); !slices.Equal(got, []float64{1, 2, 3, 9}) || len(b.Watched()) > 0 {
		b.Errorf("the numbers came as %v", got)
	}
}

func checkProducts(b *bench) {
	x, y, z := b.drawn(9, 9, -1, 1), b.drawn(9, 9, -1, 1), b.drawn(9, 9, -1, 1)
	// The last writes a transposed view of what it reads.
	for _, dst := range []engine.Tensor{z, x, y.Transposed()} {
		want := product(scaled(2, b.read(x)), b.read(y).T())
		want.Add(want, scaled(0.5, b.read(dst)))
		b.list(func() { b.MatMul(dst, x, y.Transposed(), constant(2), constant(0.5), false) })
		b.equals("a product", b.read(dst), want)
	}
	wide := b.drawn(9, 20, -1, 1)
	b.Map(z)[0] = float32(math.NaN())
	b.list(func() { b.Gram(z, wide, constant(3), constant(0), false) })
	b.equals("a Gram matrix, which ignores what was there", b.read(z), product(scaled(3, b.read(wide)), b.read(wide).T()))

	rounded := func(t engine.Tensor) *mat.Dense {
		var m mat.Dense
		m.Apply(func(_, _ int, x float64) float64 { return float64(model.BFloat16.Nearest(float32(x))) }, b.read(t))
		return &m
	}
	want := product(scaled(0.3, rounded(z)), rounded(wide))
	want.Add(want, scaled(0.5, b.read(wide)))
	b.list(func() { b.MatMul(wide, z, wide, constant(0.3), constant(0.5), true) })
	b.equals("a product that rounds its factors alone", b.read(wide), want)
	b.list(func() { b.Gram(z, wide, constant(0.3), constant(0), true) })
	b.equals("a Gram matrix of a rounded factor", b.read(z), product(scaled(0.3, rounded(wide)), rounded(wide).T()))
}

func checkFactorizations(b *bench) {
	const n = 7
	tall, a := b.drawn(3*n, n, -1, 1), b.blank(n, n)
	inverse, values, vectors, q := b.blank(n, n), b.blank(n, 1), b.blank(n, n), b.blank(3*n, n)
	b.list(func() {
		b.Gram(a, tall.Transposed(), constant(1), constant(0), false)
		b.Invert(1, inverse, a)
		b.Eigh(2, values, vectors, a)
		b.QR(3, q, tall)
	})
	if b.Read(1) != 1 || b.Read(2) != 1 || b.Read(3) != 1 {
		b.Fatal("a factorization failed")
	}
	identity, v := mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), b.read(vectors)
	b.equals("A⁻¹A", product(b.read(inverse), b.read(a)), identity)
	b.equals("VΛVᵀ", product(v, mat.NewDiagDense(n, b.elements(values)), v.T()), b.read(a))
	b.equals("VᵀV", product(v.T(), v), identity)
	b.equals("QᵀQ", product(b.read(q).T(), b.read(q)), identity)
	r := mat.NewTriDense(n, mat.Upper, product(b.read(q).T(), b.read(tall)).RawMatrix().Data)
	b.equals("QR", product(b.read(q), r), b.read(tall))
	if !slices.IsSorted(b.elements(values)) || mat.Min(r.DiagView()) < 0 {
		b.Error("the eigenvalues don't ascend, or R has a negative diagonal")
	}

	before := b.elements(inverse)
	b.list(func() { b.Invert(1, inverse, b.negated(a)) })
	if b.Read(1) != 0 || !slices.Equal(b.elements(inverse), before) {
		b.Error("a negative definite matrix was inverted, or its failure wrote something")
	}
}

func (b *bench) negated(x engine.Tensor) engine.Tensor {
	b.Elementwise(proto.Op_OP_AFFINE, x, [3]engine.Tensor{x}, [2]engine.Number{constant(-1)})
	return x
}

func checkMemory(b *bench) {
	mark := b.Top()
	first, second := b.blank(30, 50), b.blank(1, 1)
	b.Release(mark)
	if again := b.blank(30, 50); again != first || first.Overlaps(second) || first.Overlaps(b.params) {
		b.Errorf("tensors lie at %+v and %+v, and then at %+v", first, second, again)
	}
	if shared, _ := b.Used(); shared < int64(4*second.End()) {
		b.Errorf("%d bytes are said to have been used", shared)
	}
	for _, greedy := range []func(){func() { b.blank(1<<20, 1<<20) }, func() { b.Require(1 << 50) }} {
		err := func() (err error) {
			defer engine.Catch(&err)
			greedy()
			return nil
		}()
		if _, ok := errors.AsType[*engine.Shortage](err); !ok {
			b.Errorf("asking for terabytes gave %v", err)
		}
	}
}

func checkRounding(b *bench) {
	stored, master, squared := b.Allocate(1, 1, true), b.blank(1, 1), b.Allocate(1, 1, true)
	b.list(func() {
		b.Elementwise(proto.Op_OP_FILL, master, [3]engine.Tensor{}, [2]engine.Number{constant(math.Sqrt2)})
		b.Elementwise(proto.Op_OP_COPY, stored, [3]engine.Tensor{master}, [2]engine.Number{})
		b.MatMul(squared, master, master, constant(0.5), constant(0), false) // a hair below 1 in float32
	})
	if b.Load(stored)[0] != 1.4140625 || b.Load(master)[0] != math.Sqrt2 || b.Load(squared)[0] != 1 {
		b.Errorf("stored %v, master %v, product %v", b.Load(stored), b.Load(master), b.Load(squared))
	}
	b.Map(stored)[0] = math.Pi
	if b.list(func() {}); b.Load(stored)[0] != 3.140625 {
		b.Errorf("a write through a mapping left %v", b.Load(stored))
	}
}

// A plugin may keep what it has mapped, and use it again after any wait.
func checkLending(b *bench) {
	x, y := b.drawn(3, 4, 1, 2), b.blank(3, 4)
	b.Lend(x)
	kept := b.Load(x)
	for _, round := range []float32{1, 2, 3} {
		kept[5] = round
		b.list(func() { b.Elementwise(proto.Op_OP_COPY, y, [3]engine.Tensor{b.negated(x)}, [2]engine.Number{}) })
		b.list(func() {
			b.Elementwise(proto.Op_OP_COMBINE, x, [3]engine.Tensor{x, y}, [2]engine.Number{constant(1), constant(2)})
		})
		if b.Wait(); kept[5] != -3*round {
			b.Errorf("%v became %v", round, kept[5])
		}
	}
}
