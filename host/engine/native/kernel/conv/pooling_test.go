package conv

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// eachTerm is the definition of pooling: it visits the inputs of which each output is a weighted sum.
func eachTerm(p Pooling, x []float32, count int, visit func(output, input int, weight float64)) {
	out := p.Out()
	for output := range count * out.Len() {
		image, pixel := output/out.Len(), output%out.Len()/out.Channels
		top, left := pixel/out.Width*cmp.Or(p.Stride, p.Height), pixel%out.Width*cmp.Or(p.Stride, p.Width)
		corner := image*p.In.Len() + (top*p.In.Width+left)*out.Channels + output%out.Channels
		best := corner
		for tap := range p.Height * p.Width {
			input := corner + (tap/p.Width*p.In.Width+tap%p.Width)*out.Channels
			if !p.Max {
				visit(output, input, 1/float64(p.Height*p.Width))
			} else if x[input] > x[best] || math.IsNaN(float64(x[input])) {
				best = input
			}
		}
		if p.Max {
			visit(output, best, 1)
		}
	}
}

func TestPoolingOfRandomShapes(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	all := engines(t)
	for i := range 100 {
		p := Pooling{Height: 1 + rng.IntN(4), Width: 1 + rng.IntN(4), Max: i%2 == 0, Stride: max(0, rng.IntN(6)-2)}
		p.In = Shape{p.Height + rng.IntN(6), p.Width + rng.IntN(6), 1 + rng.IntN(40)}
		count := 1 + rng.IntN(4)
		wide, narrow := count*p.In.Len(), count*p.Out().Len()
		x, dx, dy := normal(rng, wide), normal(rng, wide), normal(rng, narrow)
		for i := range x {
			// Ties are common, and a few windows hold NaN or nothing but −∞.
			x[i] = float32(math.Round(float64(x[i])))
			if p.Max && rng.IntN(10) == 0 {
				x[i] = []float32{nan, noFloor}[rng.IntN(2)]
			}
		}
		wantY, wantTangent, wantGradient := make([]float64, narrow), make([]float64, narrow), make([]float64, wide)
		eachTerm(p, x, count, func(output, input int, weight float64) {
			wantY[output] += weight * float64(x[input])
			wantTangent[output] += weight * float64(dx[input])
			wantGradient[input] += weight * float64(dy[output])
		})
		tolerance := 1e-6
		if p.Max && p.Stride == 0 {
			tolerance = 0 // nothing is summed
		}
		for name, e := range all {
			name = fmt.Sprintf("%s, %d of %+v: ", name, count, p)
			y, tangent, gradient := blank(narrow), blank(narrow), blank(wide)
			e.Pool(p, y.values, x, count)
			e.PoolTangent(p, tangent.values, dx, x, count)
			e.PoolBackward(p, gradient.values, dy, x, count)
			y.check(t, name+"output", wantY, tolerance)
			tangent.check(t, name+"tangent", wantTangent, tolerance)
			gradient.check(t, name+"gradient", wantGradient, tolerance)
		}
	}
}

func TestMaxPoolingFavoursTheFirstOfEqualValues(t *testing.T) {
	p := Pooling{Shape{2, 2, 1}, 2, 2, true, 0}
	for name, e := range engines(t) {
		dx := blank(4)
		e.PoolBackward(p, dx.values, []float32{5}, []float32{1, 3, 3, 3}, 1)
		dx.check(t, name, []float64{0, 5, 0, 0}, 0)
	}
}
