package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestReductionsMatchPlainGo(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		random := newRandom()
		for n := range 150 {
			x, y := fencedSlice(random, n).Data, fencedSlice(random, n).Data
			largest := 0.0
			for _, v := range x {
				largest = max(largest, math.Abs(float64(v)))
			}
			for name, pair := range map[string][2]float64{
				"Dot": {Dot(x, y), dotGo(x, y)}, "Sum": {Sum(x), sumGo(x)}, "MaxAbs": {MaxAbs(x), largest},
			} {
				if !(math.Abs(pair[0]-pair[1]) < 1e-13) {
					t.Fatalf("%s of %d elements is %v, want %v", name, n, pair[0], pair[1])
				}
			}
		}
	})
}

func TestReductionsSeeANonFiniteValueAnywhere(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		for i := range 99 {
			x := randomSlice(newRandom(), 99)
			x[i] = -inf
			if !math.IsInf(Sum(x), -1) || !math.IsInf(Dot(x, x), 1) || !math.IsInf(MaxAbs(x), 1) {
				t.Fatalf("−∞ at %d gives %v, %v, %v", i, Sum(x), Dot(x, x), MaxAbs(x))
			}
			x[(i+1)%len(x)] = -nan
			if !math.IsNaN(Sum(x)) || !math.IsNaN(Dot(x, x)) || !math.IsNaN(MaxAbs(x)) {
				t.Fatalf("NaN after %d gives %v, %v, %v", i, Sum(x), Dot(x, x), MaxAbs(x))
			}
		}
	})
}

func TestReductionsAreAccurateOnMillions(t *testing.T) {
	const n = 3_000_000
	x := make([]float32, n)
	eachISA(t, func(t *testing.T) {
		// The squares of the last two are beyond float32.
		for _, value := range []float32{0.1, 1e30, 1e-30} {
			Fill(x, value)
			sums := make([]float32, 3)
			ColumnSums(sums, Dense(x, n/3, 3))
			wide := float64(value)
			if math.Abs(Sum(x)/(n*wide)-1) > 1e-9 || math.Abs(Dot(x, x)/(n*wide*wide)-1) > 1e-9 {
				t.Errorf("%v sums to %v, and its square to %v", value, Sum(x), Dot(x, x))
			}
			if ulpsApart(sums[2], float32(n/3*wide)) > 1 {
				t.Errorf("a column of %v sums to %v", value, sums[2])
			}
		}
	})
}

func TestColumnSums(t *testing.T) {
	eachISA(t, func(t *testing.T) {
		random := newRandom()
		for _, rows := range []int{0, 1, 2, 37} {
			for _, cols := range []int{0, 1, 5, 8, 16, 31, 64, 157} {
				for _, order := range []layout{byRows, byColumns, scattered} {
					m, dst := newFenced(random, rows, cols, order), fencedSlice(random, cols)
					want := make([]float32, cols)
					for j := range want {
						var sum float64
						for i := range rows {
							sum += float64(m.At(i, j))
						}
						want[j] = float32(sum)
					}
					ColumnSums(dst.Data, m.Matrix)
					dst.checkFence(t)
					if !slices.Equal(dst.Data, want) {
						t.Fatalf("%d×%d in layout %d: got %v, want %v", rows, cols, order, dst.Data, want)
					}
				}
			}
		}
	})
}
