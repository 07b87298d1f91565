package nn

import (
	"math"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/internal/splitmix"
)

func squaredError(t *tile) float64 {
	residual := t.scratch[0]
	kernel.Axpby(residual, 1, t.output, -1, t.other)
	if t.dst != nil {
		kernel.Affine(t.dst, 2*t.scale/float32(t.width), residual, 0)
	}
	return kernel.Dot(residual, residual) / float64(t.width)
}

func squaredErrorCurvature(t *tile) float64 {
	kernel.Affine(t.dst, 2*t.scale/float32(t.width), t.other, 0)
	return 0
}

// sampleGaussian adds noise of variance width/2, by Box and Muller's transform.
func sampleGaussian(t *tile) float64 {
	for i, mean := range t.output {
		u, v := float64(splitmix.Uniform(t.key, 2*(t.first+i))), float64(splitmix.Uniform(t.key, 2*(t.first+i)+1))
		t.dst[i] = mean + float32(math.Sqrt(-float64(t.width)*math.Log(1-u))*math.Cos(2*math.Pi*v))
	}
	return 0
}
