package nn

import (
	"math"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
)

// constantInput is the layerInputs of a layer that has only a bias.
type constantInput struct{}

func (constantInput) layerInputs(_ *frame, _ *conv.Engine, _, count int, dst []float32) {
	kernel.Fill(dst[:count], 1)
}

type rosenbrock struct{ constantInput }

func (rosenbrock) forward(f *frame) bool {
	a, b := float64(f.w[0]), float64(f.w[1])
	repeatPair(f.y, math.Sqrt2*(1-a), math.Sqrt2*10*(b-a*a))
	return false
}

// pull gives the gradient in (a, b) for one example's dy.
func (rosenbrock) pull(f *frame, dy []float32) (da, db float64) {
	db = math.Sqrt2 * 10 * float64(dy[1])
	return -math.Sqrt2*float64(dy[0]) - 2*float64(f.w[0])*db, db
}

func (r rosenbrock) backward(f *frame, dy, dw, dx []float32) {
	clear(dx)
	var sumA, sumB float64
	for row := range f.rows {
		da, db := r.pull(f, dy[2*row:])
		sumA, sumB = sumA+da, sumB+db
	}
	repeatPair(dw, sumA, sumB)
}

func (rosenbrock) tangent(f *frame, dw, _, dy []float32) {
	if dw == nil {
		clear(dy)
		return
	}
	a, da, db := float64(f.w[0]), float64(dw[0]), float64(dw[1])
	repeatPair(dy, -math.Sqrt2*da, math.Sqrt2*10*(db-2*a*da))
}

func (r rosenbrock) saveSignals(f *frame, dy, signals []float32) {
	for row := range f.rows {
		da, db := r.pull(f, dy[2*row:])
		signals[2*row], signals[2*row+1] = float32(da), float32(db)
	}
}

func repeatPair(dst []float32, first, second float64) {
	for i := 0; i < len(dst); i += 2 {
		dst[i], dst[i+1] = float32(first), float32(second)
	}
}
