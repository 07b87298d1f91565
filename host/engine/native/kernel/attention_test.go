package kernel

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// wideFunction is a function in float64, whose differences test a kernel's derivatives.
type wideFunction func(x []float64) []float64

// at evaluates f a step from x along a direction.
func (f wideFunction) at(x []float32, step float64, direction []float32) []float64 {
	point := make([]float64, len(x))
	for i := range point {
		point[i] = float64(x[i]) + step*float64(direction[i])
	}
	return f(point)
}

func (f wideFunction) slope(x, direction []float32) []float64 {
	const step = 1e-6
	ahead, behind := f.at(x, step, direction), f.at(x, -step, direction)
	for i := range ahead {
		ahead[i] = (ahead[i] - behind[i]) / (2 * step)
	}
	return ahead
}

// checkNear holds each error to a share of the largest value, or of 1.
func checkNear(t *testing.T, what string, got []float32, want []float64) {
	t.Helper()
	scale := max(1, slices.Max(want), -slices.Min(want))
	for i := range want {
		if near := math.Abs(float64(got[i])-want[i]) <= 1e-5*scale; !near {
			t.Fatalf("%s[%d] = %v, want %v", what, i, got[i], want[i])
		}
	}
}

// checkAdjoint tests ⟨Jᵀu, v⟩ = ⟨u, Jv⟩.
func checkAdjoint(t *testing.T, pulled, v, u, pushed []float32) {
	t.Helper()
	got, want := Dot(pulled, v), Dot(u, pushed)
	if near := math.Abs(got-want) <= 1e-5*(1+math.Sqrt(Dot(pushed, pushed))); !near {
		t.Fatalf("the gradient gives a slope of %v, and the tangent %v", got, want)
	}
}

func attentionOf(sequences, positions, heads, headWidth int, qkv []float32) Attention {
	return Attention{Sequences: sequences, Positions: positions, Heads: heads, HeadWidth: headWidth, QKV: qkv}
}

// plainEmbed applies QK norm and then RoPE to one head's query or key.
func plainEmbed(a Attention, position int, x []float64) {
	if a.QKNorm {
		floats.Scale(1/math.Sqrt(floats.Dot(x, x)/float64(len(x))+1e-5), x)
	}
	for i, n := 0, len(x)/2; a.Rotary != nil && i < n; i++ {
		turned := complex(x[i], x[n+i]) * cmplx.Rect(1, float64(position)/math.Pow(1e4, float64(i)/float64(n)))
		x[i], x[n+i] = real(turned), imag(turned)
	}
}

func plainAttention(a Attention) wideFunction {
	width := a.Heads * a.HeadWidth
	return func(qkv []float64) []float64 {
		for at := 0; at < len(qkv); at += a.HeadWidth {
			if at/width%qkvParts != valuePart {
				plainEmbed(a, at/width/qkvParts%a.Positions, qkv[at:][:a.HeadWidth])
			}
		}
		y := make([]float64, a.outputs())
		for at := 0; at < len(y); at += a.HeadWidth {
			row, col := at/width, at%width
			part := func(row, part int) []float64 { return qkv[(row*qkvParts+part)*width+col:][:a.HeadWidth] }
			total, out := 0.0, y[at:][:a.HeadWidth]
			for seen := row - row%a.Positions; seen <= row; seen++ {
				score := 0.0
				for i, key := range part(seen, keyPart) {
					score += part(row, queryPart)[i] * key
				}
				weight := math.Exp(score / math.Sqrt(float64(a.HeadWidth)))
				total += weight
				for i, value := range part(seen, valuePart) {
					out[i] += weight * value
				}
			}
			for i := range out {
				out[i] /= total
			}
		}
		return y
	}
}

// attentionShapes cross the edges of a vector, a tile and a band.
var attentionShapes = []Attention{
	attentionOf(1, 1, 1, 1, nil), attentionOf(3, 2, 2, 3, nil), attentionOf(2, 7, 3, 4, nil), attentionOf(1, 17, 2, 17, nil), attentionOf(2, 64, 2, 32, nil),
	attentionOf(1, bandRows, 1, 5, nil), attentionOf(1, bandRows+1, 2, 67, nil), attentionOf(1, 2*bandRows+19, 3, 9, nil),
}

func TestAttentionAndItsDerivatives(t *testing.T) {
	cases := slices.Clone(attentionShapes)
	for i, a := range attentionShapes { // RoPE, QK norm and both, in turn
		if a.QKNorm = i%3 != 0; i%3 != 2 {
			a.Rotary = NewRotary(a.Positions, a.HeadWidth)
		}
		cases = append(cases, a)
	}
	for _, a := range cases {
		t.Run(fmt.Sprint(a.Sequences, a.Positions, a.Heads, a.HeadWidth, a.QKNorm, a.Rotary != nil), func(t *testing.T) {
			random, n := newRandom(), a.outputs()
			a.QKV = fencedSlice(random, qkvParts*n).Data
			Affine(a.QKV, 2, a.QKV, 0)
			u, v := fencedSlice(random, n).Data, fencedSlice(random, len(a.QKV)).Data
			value, slope := plainAttention(a).at(a.QKV, 0, v), plainAttention(a).slope(a.QKV, v)
			eachISA(t, func(t *testing.T) {
				var first []float32
				for _, threads := range []int{1, 3} {
					pool := newPool(t, threads)
					pool.handOffCost = 1
					y, pushed, pulled := fencedSlice(random, n), fencedSlice(random, n), fencedSlice(random, len(v))
					results := []fenced{y, pushed, pulled}
					for _, result := range results {
						result.fill(nan)
					}
					pool.Attend(a, y.Data)
					pool.AttendTangent(a, pushed.Data, v)
					pool.AttendBackward(a, u, pulled.Data)
					for _, result := range results {
						result.checkFence(t)
					}
					checkNear(t, "y", y.Data, value)
					checkNear(t, "the tangent", pushed.Data, slope)
					checkAdjoint(t, pulled.Data, v, u, pushed.Data)
					if all := slices.Concat(y.Data, pushed.Data, pulled.Data); first == nil {
						first = all
					} else if !sameBits(all, first) {
						t.Error("the number of threads changed the result")
					}
				}
			})
		})
	}
}

func TestAttentionSurvivesLargeScoresAndShowsNaN(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		pool, y := newPool(t, 1), make([]float32, 3)
		a := attentionOf(1, 3, 1, 1, []float32{-1e4, 1e4, 1, 1e4, 2e4, 2, -1e4, 3e4, 3})
		if pool.Attend(a, y); !slices.Equal(y, []float32{1, 2, 1}) {
			t.Errorf("got %v, want the value of each query's best key", y)
		}
		a.QKV[1*qkvParts+keyPart] = nan
		if pool.Attend(a, y); y[0] != 1 || !isNaN(y[1]) || !isNaN(y[2]) {
			t.Errorf("got %v, want NaN wherever the second key is seen", y)
		}
		a.QKV[1*qkvParts+keyPart] = 2e4
		if pool.Attend(a, y); !slices.Equal(y, []float32{1, 2, 1}) {
			t.Errorf("got %v after a call with NaN", y)
		}
	})
}

func TestAttentionKeepsNoSquareAndAllocatesOnce(t *testing.T) {
	held := func(positions int) (values int) {
		pool, a := newPool(t, 1), attentionOf(1, positions, 1, 4, make([]float32, positions*qkvParts*4))
		y, dQKV := make([]float32, a.outputs()), slices.Clone(a.QKV)
		allocations := testing.AllocsPerRun(4, func() {
			pool.Attend(a, y)
			pool.AttendBackward(a, y, dQKV)
			pool.AttendTangent(a, y, dQKV)
		})
		if allocations > 0 {
			t.Errorf("%v allocations", allocations)
		}
		for _, b := range slices.Concat(pool.scratch.head.packs[:], pool.scratch.head.memory[:]) {
			values += len(b.data)
		}
		return values
	}
	if short, long := held(bandRows), held(10*bandRows); long > 10*short {
		t.Errorf("ten times the positions take %d values, up from %d", long, short)
	}
}

// mixedAttention is the definition of one head under mixed precision. It returns y and dQKV.
func mixedAttention(a Attention, dy []float32) (y, dQKV []float32) {
	n, width := a.Positions, a.HeadWidth
	scale := float32(1 / math.Sqrt(float64(width)))
	multiply := func(c Matrix, alpha float32, a, b Matrix) Matrix {
		rows, columns := rowsAsFactors(a, Rounded), rowsAsFactors(b.T(), Rounded)
		for i := range c.Rows {
			for j := range c.Cols {
				value := float64(alpha) * floats.Dot(rows[i].values, columns[j].values)
				c.Set(i, j, float32(value))
			}
		}
		return c
	}
	y, dQKV = make([]float32, len(dy)), make([]float32, len(a.QKV))
	part := func(qkv []float32, i int) Matrix { return Dense(qkv, n, qkvParts*width).Block(0, i*width, n, width) }
	q, k, v, g := part(a.QKV, queryPart), part(a.QKV, keyPart), part(a.QKV, valuePart), Dense(dy, n, width)
	p, d := multiply(randomMatrix(n, n), scale, q, k.T()), multiply(randomMatrix(n, n), 1, g, v.T())
	for i := range n {
		weights, slopes := p.Row(i), d.Row(i)
		Exp(weights, weights)
		clear(weights[i+1:])
		Affine(weights, float32(1/Sum(weights)), weights, 0)
		Affine(slopes, 1, slopes, -float32(Dot(weights, slopes)))
		Mul(slopes, slopes, weights)
	}
	multiply(Dense(y, n, width), 1, p, v)
	multiply(part(dQKV, queryPart), scale, d, k)
	multiply(part(dQKV, keyPart), scale, d.T(), q)
	multiply(part(dQKV, valuePart), 1, p.T(), g)
	return y, dQKV
}

// A weight that lies at a tie may round either way, so this bounds the whole error and not each element's.
// The bound is a tenth of what rounding does: float32 fails it.
func TestMixedAttention(t *testing.T) {
	distance := func(got, want []float32) float64 {
		gap := make([]float32, len(got))
		Axpby(gap, 1, got, -1, want)
		return math.Sqrt(Dot(gap, gap) / Dot(want, want))
	}
	const bound = 1e-4
	eachISA(t, func(t *testing.T) {
		random, pool := newRandom(), newPool(t, 1)
		for _, a := range attentionShapes {
			a.Sequences, a.Heads = 1, 1
			a.QKV = fencedSlice(random, qkvParts*a.outputs()).Data
			dy, direction := fencedSlice(random, a.outputs()).Data, fencedSlice(random, len(a.QKV)).Data
			wantY, wantDQKV := mixedAttention(a, dy)
			var tangents [][]float32
			for _, a.Mixed = range []bool{false, true} {
				y, dQKV, tangent := make([]float32, len(dy)), make([]float32, len(a.QKV)), make([]float32, len(dy))
				pool.Attend(a, y)
				pool.AttendBackward(a, dy, dQKV)
				pool.AttendTangent(a, tangent, direction)
				tangents = append(tangents, tangent)
				if worst := max(distance(y, wantY), distance(dQKV, wantDQKV)); worst < bound != a.Mixed {
					t.Errorf("%d positions of width %d, mixed %t: %v from the definition", a.Positions, a.HeadWidth, a.Mixed, worst)
				}
			}
			if gap := distance(tangents[1], tangents[0]); !(gap > bound && gap < 0x1p-7) {
				t.Errorf("%d positions of width %d: the tangent is %v from float32's", a.Positions, a.HeadWidth, gap)
			}
		}
	})
}
