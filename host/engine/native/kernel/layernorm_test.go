package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// plainNorm takes the weight, the bias and x, one after another. RMS norm ignores the bias.
func plainNorm(width int, rms bool) wideFunction {
	return func(all []float64) (y []float64) {
		for row := range slices.Chunk(all[2*width:], width) {
			var mean, variance float64
			bias := make([]float64, width)
			if !rms {
				mean, bias = floats.Sum(row)/float64(width), all[width:]
			}
			for _, x := range row {
				variance += (x - mean) * (x - mean) / float64(width)
			}
			for j, x := range row {
				y = append(y, (x-mean)/math.Sqrt(variance+1e-5)*all[j]+bias[j])
			}
		}
		return y
	}
}

func TestLayerNormAndItsDerivatives(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {5, 3}, {3, 8}, {9, 17}, {4, 64}, {130, 131}, {2, normChunk + 5}} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			eachISA(t, func(t *testing.T) {
				checkLayerNorm(t, size[0], size[1], false)
				checkLayerNorm(t, size[0], size[1], true)
			})
		})
	}
}

func checkLayerNorm(t *testing.T, rows, width int, rms bool) {
	random, pool, n := newRandom(), newPool(t, 3), rows*width
	var fences []fenced
	slice := func(n int) []float32 {
		fences = append(fences, fencedSlice(random, n))
		return fences[len(fences)-1].Data
	}
	norm := LayerNorm{X: slice(n), Weight: slice(width), Bias: slice(width), Mean: slice(rows), Deviation: slice(rows), RMS: rms}
	Affine(norm.X, 1, norm.X, 3)
	point, plain := slices.Concat(norm.Weight, norm.Bias, norm.X), plainNorm(width, rms)
	y, u, vWeight, vBias, vx := slice(n), slice(n), slice(width), slice(width), slice(n)
	v := slices.Concat(vWeight, vBias, vx)

	pool.Normalize(norm, y)
	checkNear(t, "y", y, plain.at(point, 0, v))
	pool.NormalizeTangent(norm, y, vx, nil, nil)
	checkNear(t, "the tangent of x", y, plain.slope(point, slices.Concat(make([]float32, 2*width), vx)))
	pool.NormalizeTangent(norm, y, nil, vWeight, vBias)
	checkNear(t, "the tangent of the weights", y, plain.slope(point, slices.Concat(vWeight, vBias, make([]float32, n))))
	pool.NormalizeTangent(norm, y, vx, vWeight, vBias)
	checkNear(t, "the tangent", y, plain.slope(point, v))

	dx, dWeight, dBias := slice(n), slice(width), slice(width)
	pool.NormalizeBackward(norm, u, dx, nil, nil, false)
	pool.NormalizeBackward(norm, u, nil, dWeight, dBias, false)
	if rms {
		clear(dBias)
	}
	checkAdjoint(t, slices.Concat(dWeight, dBias, dx), v, u, y)

	doubled := make([]float64, n)
	for i := range dx {
		doubled[i] = 2 * float64(dx[i])
	}
	pool.NormalizeBackward(norm, u, dx, dWeight, dBias, true)
	checkNear(t, "the added gradient", dx, doubled)

	for _, f := range fences {
		f.checkFence(t)
	}
	allocations := testing.AllocsPerRun(4, func() {
		pool.Normalize(norm, y)
		pool.NormalizeBackward(norm, u, dx, dWeight, dBias, false)
		pool.NormalizeTangent(norm, y, vx, vWeight, vBias)
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
