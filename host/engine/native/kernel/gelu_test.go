package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestGeluAndItsSlope(t *testing.T) {
	plain := wideFunction(func(x []float64) (y []float64) {
		for _, v := range x {
			y = append(y, v/2*(1+math.Tanh(math.Sqrt(2/math.Pi)*(v+0.044715*v*v*v))))
		}
		return y
	})
	var x []float32
	for v := float32(-14); v < 14; v += 0.0137 {
		x = append(x, v)
	}
	ones := slices.Repeat([]float32{1}, len(x))
	value, slope := plain.at(x, 0, ones), plain.slope(x, ones)
	eachISA(t, func(t *testing.T) {
		y, d := make([]float32, len(x)), make([]float32, len(x))
		Gelu(y, x)
		GeluGrad(d, ones, x)
		for i := range x {
			const tolerance = 5e-7
			if !(math.Abs(float64(y[i])-value[i]) <= tolerance*max(1, value[i]) && math.Abs(float64(d[i])-slope[i]) <= tolerance) {
				t.Fatalf("at %v: got %v and slope %v, want %v and %v", x[i], y[i], d[i], value[i], slope[i])
			}
		}

		far, y, d := []float32{-1e30, -100, 100, 1e30, nan}, y[:5], d[:5]
		Gelu(y, far)
		GeluGrad(d, ones, far)
		if !slices.Equal(y[:4], []float32{0, 0, 100, 1e30}) || !slices.Equal(d[:4], []float32{0, 0, 1, 1}) || !isNaN(y[4]) || !isNaN(d[4]) {
			t.Errorf("at %v: got %v and slopes %v", far, y, d)
		}
	})
}

func TestGeluAndGradHasTheBitsOfItsParts(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		random := newRandom()
		for n := range 100 {
			x, y, d := fencedSlice(random, n), fencedSlice(random, n), fencedSlice(random, n)
			wantY, wantD := y.clone(), d.clone()
			Gelu(wantY.Data, x.Data)
			GeluGrad(wantD.Data, d.Data, x.Data)
			GeluAndGrad(y.Data, d.Data, x.Data)
			if !sameBits(y.memory, wantY.memory) || !sameBits(d.memory, wantD.memory) {
				t.Fatalf("of %d elements: got %v and %v, want %v and %v", n, y.Data, d.Data, wantY.Data, wantD.Data)
			}
			y.checkFence(t)
			d.checkFence(t)
		}
	})
}
