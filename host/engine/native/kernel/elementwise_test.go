package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
)

// elementwiseCase calls a kernel on up to three inputs.
type elementwiseCase struct {
	name string
	call func(dst, x, y, z []float32)
	// ulps is how far a result may be from plain Go's, in units of its last place.
	ulps float64
	// fused kernels round a sum of products differently, so they are compared
	// on inputs that are exact either way.
	fused bool
}

func unary(name string, ulps float64, kernel func(dst, x []float32)) elementwiseCase {
	return elementwiseCase{name: name, ulps: ulps, call: func(dst, x, _, _ []float32) { kernel(dst, x) }}
}

func binary(name string, ulps float64, kernel func(dst, x, y []float32)) elementwiseCase {
	return elementwiseCase{name: name, ulps: ulps, call: func(dst, x, y, _ []float32) { kernel(dst, x, y) }}
}

func rounding(p model.Precision) elementwiseCase {
	return unary(p.String(), 0, func(dst, x []float32) {
		copy(dst, x)
		Round(p, dst)
	})
}

func elementwiseCases() []elementwiseCase {
	cases := []elementwiseCase{
		{name: "Fill", call: func(dst, _, _, _ []float32) { Fill(dst, 1.5) }},
		{name: "Affine", fused: true, call: func(dst, x, _, _ []float32) { Affine(dst, 3, x, -0.5) }},
		{name: "Axpby", fused: true, call: func(dst, x, y, _ []float32) { Axpby(dst, 3, x, -0.5, y) }},
		{name: "MulAdd", fused: true, call: func(dst, x, y, z []float32) { MulAdd(dst, 3, x, y, -0.5, z) }},
		binary("DivSqrt", 0, func(dst, x, v []float32) { DivSqrt(dst, x, v, 0.7, 1e-3) }),
		binary("Mul", 0, Mul), binary("Div", 0, Div), binary("Min", 0, Min), binary("Max", 0, Max),
		binary("Greater", 0, Greater), binary("ReluGrad", 0, ReluGrad),
		binary("TanhGrad", 0, TanhGrad), binary("SigmoidGrad", 0, SigmoidGrad),
		unary("Sqrt", 0, Sqrt), unary("Abs", 0, Abs), unary("Sign", 0, Sign), unary("Relu", 0, Relu),
		unary("Exp", 1, Exp), unary("Log", 1, Log), unary("Tanh", 3, Tanh),
		unary("Sigmoid", 3, Sigmoid), unary("Softplus", 3, Softplus),
		rounding(model.Float16), rounding(model.BFloat16),
	}
	for _, exponent := range []float32{0, 1, 2, 3, -1, -2, 0.5, -0.25, 0.75, 7.3, -maxExponent, 40, inf, nan} {
		ulps := 2.0
		if size := math.Abs(float64(exponent)); size <= maxExponent {
			ulps += size
		}
		cases = append(cases, unary(fmt.Sprint("Pow", exponent), ulps, func(dst, x []float32) { Pow(dst, x, exponent) }))
	}
	return cases
}

// inputs returns every triple of special values, then a sweep over all
// magnitudes, then values of the size that activations have.
func (c elementwiseCase) inputs() (x, y, z []float32) {
	special := []float32{0, float32(math.Copysign(0, -1)), 1, -1, 0.5, inf, -inf, nan}
	for _, a := range special {
		for _, b := range special {
			x, y = append(x, slices.Repeat([]float32{a}, len(special))...), append(y, slices.Repeat([]float32{b}, len(special))...)
			z = append(z, special...)
		}
	}
	random := newRandom()
	for _, input := range []*[]float32{&x, &y, &z} {
		for range 4000 {
			if c.fused {
				*input = append(*input, float32(random.IntN(512)-256)/16)
				continue
			}
			*input = append(*input, math.Float32frombits(random.Uint32()),
				float32(random.NormFloat64()), float32(220*random.Float64()-110))
		}
	}
	return x, y, z
}

// ulpsApart is infinite if just one of the two is NaN.
func ulpsApart(got, want float32) float64 {
	if isNaN(got) || isNaN(want) {
		if isNaN(got) == isNaN(want) {
			return 0
		}
		return math.Inf(1)
	}
	rank := func(v float32) float64 { return math.Copysign(float64(math.Float32bits(v)<<1>>1), float64(v)) }
	return math.Abs(rank(got) - rank(want))
}

func TestElementwiseKernelsMatchPlainGo(t *testing.T) {
	for _, c := range elementwiseCases() {
		t.Run(c.name, func(t *testing.T) {
			x, y, z := c.inputs()
			want, got := make([]float32, len(x)), make([]float32, len(x))
			use(t, plainSet("go"))
			c.call(want, x, y, z)
			eachISA(t, func(t *testing.T) {
				c.call(got, x, y, z)
				for i := range got {
					if apart := ulpsApart(got[i], want[i]); apart > c.ulps {
						t.Fatalf("of %v, %v, %v: got %v, %v ulps from %v", x[i], y[i], z[i], got[i], apart, want[i])
					}
				}
			})
		})
	}
}

func TestElementwiseResultsIgnoreLengthAlignmentAndAliasing(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		random := newRandom()
		for _, c := range elementwiseCases() {
			for n := 0; n < 150; n += 1 + n/18*6 {
				x, y, z := fencedSlice(random, n), fencedSlice(random, n), fencedSlice(random, n)
				want := make([]float32, n)
				for i := range want {
					c.call(want[i:i+1], x.Data[i:], y.Data[i:], z.Data[i:])
				}
				dst, inPlace := fencedSlice(random, n), x.clone()
				c.call(dst.Data, x.Data, y.Data, z.Data)
				c.call(inPlace.Data, inPlace.Data, y.Data, z.Data)
				for _, got := range []fenced{dst, inPlace} {
					got.checkFence(t)
					if !sameBits(got.Data, want) {
						t.Fatalf("%s of %d elements is %v, but one by one %v", c.name, n, got.Data, want)
					}
				}
			}
		}
	})
}

func TestElementwiseValues(t *testing.T) {
	want := map[string][4]float32{
		"Fill":        {1.5, 1.5, 1.5, 1.5},
		"Affine":      {-6.5, -0.5, 11.5, nan},
		"Axpby":       {-6.25, 0.5, 10, nan},
		"MulAdd":      {-3.5, -0.5, 47.5, nan},
		"DivSqrt":     {-3.3749123, nan, 2.3890295, nan},
		"Mul":         {-1, 0, 16, nan},
		"Div":         {-4, 0, 1, nan},
		"Min":         {-2, -1, 4, nan},
		"Max":         {0.5, 0, 4, nan},
		"Greater":     {0, 1, 0, 0},
		"ReluGrad":    {-2, 0, 4, nan},
		"TanhGrad":    {-1.5, 0, -60, nan},
		"SigmoidGrad": {-0.5, 0, -48, nan},
		"Sqrt":        {nan, 0, 2, nan},
		"Abs":         {2, 0, 4, nan},
		"Sign":        {-1, 0, 1, nan},
		"Relu":        {0, 0, 4, nan},
		"Exp":         {0.13533528, 1, 54.59815, nan},
		"Log":         {nan, -inf, 1.3862944, nan},
		"Tanh":        {-0.9640276, 0, 0.9993293, nan},
		"Sigmoid":     {0.11920292, 0.5, 0.98201379, nan},
		"Softplus":    {0.12692801, 0.6931472, 4.01815, nan},
		"Pow3":        {-8, 0, 64, nan},
		"Pow-0.25":    {nan, inf, 0.70710678, nan},
	}
	x, y, z := []float32{-2, 0, 4, nan}, []float32{0.5, -1, 4, 1}, []float32{1, 1, 1, 1}
	eachISA(t, func(t *testing.T) {
		got := make([]float32, len(x))
		for _, c := range elementwiseCases() {
			if allocations := testing.AllocsPerRun(1, func() { c.call(got, x, y, z) }); allocations > 0 {
				t.Errorf("%s allocates", c.name)
			}
			values, known := want[c.name]
			for i := range got {
				if known && ulpsApart(got[i], values[i]) > c.ulps+1 {
					t.Errorf("%s of %v, %v is %v, want %v", c.name, x[i], y[i], got[i], values[i])
				}
			}
		}
	})
}

func TestShortInputPanics(t *testing.T) {
	if recovered(func() { Mul(make([]float32, 9), make([]float32, 9), make([]float32, 8)) }) == nil {
		t.Error("Mul read past the end of an input")
	}
}
