package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

// layerNorm's frame saves the mean and deviation of each position.
type layerNorm model.LayerNorm

// split divides parameters, or their derivative.
func (n layerNorm) split(w []float32) (weight, bias []float32) {
	if n.RMS {
		return w, nil
	}
	return halves(w)
}

func (n layerNorm) describe(f *frame) kernel.LayerNorm {
	norm := kernel.LayerNorm{X: f.x, RMS: n.RMS}
	norm.Weight, norm.Bias = n.split(f.w)
	f.saved = sized(f.saved, 2*len(f.x)/len(norm.Weight))
	norm.Mean, norm.Deviation = halves(f.saved)
	return norm
}

func (n layerNorm) forward(f *frame) bool {
	f.work.pool.Normalize(n.describe(f), f.y)
	return false
}

func (n layerNorm) backward(f *frame, dy, dw, dx []float32) { n.pull(f, dy, dw, dx, false) }

func (n layerNorm) backwardAdding(f *frame, dy, dw, dx []float32) { n.pull(f, dy, dw, dx, true) }

func (n layerNorm) pull(f *frame, dy, dw, dx []float32, adding bool) {
	dWeight, dBias := n.split(dw)
	f.work.pool.NormalizeBackward(n.describe(f), dy, dx, dWeight, dBias, adding)
}

func (n layerNorm) tangent(f *frame, dw, dx, dy []float32) {
	dWeight, dBias := n.split(dw)
	f.work.pool.NormalizeTangent(n.describe(f), dy, dx, dWeight, dBias)
}
