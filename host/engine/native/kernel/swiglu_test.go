package kernel

import (
	"math"
	"slices"
	"testing"
)

var plainSwiGLU = wideFunction(func(x []float64) (y []float64) {
	n := len(x) / 2
	for i, gate := range x[:n] {
		y = append(y, gate/(1+math.Exp(-gate))*x[n+i])
	}
	return y
})

func TestSwiGLUAndItsDerivatives(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		random := newRandom()
		for n := 1; n < 100; n++ {
			x, v, u := randomSlice(random, 2*n), randomSlice(random, 2*n), fencedSlice(random, n)
			Affine(x[:n], 12, x, 0)
			y, withTangent, withGradient := fencedSlice(random, n), fencedSlice(random, n), u.clone()
			pushed, pulled := fencedSlice(random, n), fencedSlice(random, 2*n)
			SwiGLU(y.Data, x)
			SwiGLUAndTangent(withTangent.Data, pushed.Data, v, x)
			SwiGLUAndGrad(withGradient.Data, pulled.Data, x)

			checkNear(t, "y", y.Data, plainSwiGLU.at(x, 0, v))
			checkNear(t, "the tangent", pushed.Data, plainSwiGLU.slope(x, v))
			checkAdjoint(t, pulled.Data, v, u.Data, pushed.Data)
			if !sameBits(withTangent.Data, y.Data) || !sameBits(withGradient.Data, y.Data) {
				t.Fatalf("of %d elements, the derivatives find another y", n)
			}
			for _, result := range []fenced{y, withTangent, withGradient, pushed, pulled} {
				result.checkFence(t)
			}
		}
	})
}

func TestSwiGLUSurvivesLargeGatesAndShowsNaN(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		x := []float32{-1e30, -200, 200, 1e30, nan, 1, 1, 1, 1, 1}
		y, dx := slices.Clone(x[5:]), make([]float32, len(x))
		SwiGLUAndGrad(y, dx, x)
		if !slices.Equal(y[:4], []float32{0, 0, 200, 1e30}) || !slices.Equal(dx[:4], []float32{0, 0, 1, 1}) || !isNaN(y[4]) || !isNaN(dx[4]) {
			t.Errorf("at %v: got %v and slopes %v", x[:5], y, dx[:5])
		}
	})
}
