package kernel

import (
	"math"
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
)

// ladder returns a format's finite values from 0 up, and then the power of two that is its infinity.
func ladder(fractionBits, exponentBits int) []float64 {
	bias := 1<<(exponentBits-1) - 1
	var values []float64
	for code := 0; code <= (1<<exponentBits-1)<<fractionBits; code++ {
		exponent, fraction := code>>fractionBits, code&(1<<fractionBits-1)
		if exponent > 0 {
			fraction += 1 << fractionBits
		}
		values = append(values, math.Ldexp(float64(fraction), max(exponent, 1)-bias-fractionBits))
	}
	return values
}

// Every value of the format, every tie, and the float32 on each side of each tie.
func TestRoundGoesToNearestEven(t *testing.T) {
	for precision, values := range map[model.Precision][]float64{model.Float16: ladder(10, 5), model.BFloat16: ladder(7, 8)} {
		inputs, want := []float32{inf, nan, math.MaxFloat32}, []float32{inf, nan, inf}
		for code := range len(values) - 1 {
			low, high, tie := float32(values[code]), float32(values[code+1]), float32((values[code]+values[code+1])/2)
			if code == len(values)-2 {
				high = inf
			}
			inputs = append(inputs, low, math.Nextafter32(tie, 0), tie, math.Nextafter32(tie, inf))
			want = append(want, low, low, []float32{low, high}[code%2], high)
		}
		eachISA(t, func(t *testing.T) {
			for _, sign := range []float32{1, -1} {
				got := make([]float32, len(inputs))
				for i, input := range inputs {
					got[i] = sign * input
				}
				Round(precision, got)
				for i := range got {
					if ulpsApart(got[i], sign*want[i]) > 0 {
						t.Fatalf("%v in %v is %v, want %v", sign*inputs[i], precision, got[i], sign*want[i])
					}
				}
			}
		})
	}
}

func TestFloat32RoundsNothing(t *testing.T) {
	x := []float32{0.1}
	if Round(model.Float32, x); x[0] != 0.1 {
		t.Errorf("0.1 became %v", x[0])
	}
}

func TestRoundToLeavesItsSource(t *testing.T) {
	for precision, want := range map[model.Precision]float32{model.Float32: 0.1, model.Float16: 0x1.998p-4, model.BFloat16: 0x1.9ap-4} {
		dst, x := []float32{7}, []float32{0.1, 5}
		if RoundTo(precision, dst, x); dst[0] != want || x[0] != 0.1 {
			t.Errorf("%v: got %v from %v, want %v", precision, dst, x, want)
		}
	}
}
