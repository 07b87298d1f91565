package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/internal/usage"
)

func addLayerNorm(b *builder, name string, s *settings) error {
	if b.head.image {
		return usage.Errorf("it takes a flat row or a sequence, but gets %v; put flatten before it, or use batchnorm", b.head.shape)
	}
	b.layerNorm(name)
	return s.check()
}

func (b *builder) layerNorm(name string) {
	b.emit(step{op: layerNorm{}, params: b.weightAndBias(name, b.head.channels), out: b.head.shape})
}

// layerNorm normalizes each position over its channels. Its frame saves their means and deviations.
type layerNorm struct{}

func (layerNorm) describe(f *frame) kernel.LayerNorm {
	norm := kernel.LayerNorm{X: f.x}
	norm.Weight, norm.Bias = halves(f.w)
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
	dWeight, dBias := halves(dw)
	f.work.pool.NormalizeBackward(n.describe(f), dy, dx, dWeight, dBias, adding)
}

func (n layerNorm) tangent(f *frame, dw, dx, dy []float32) {
	dWeight, dBias := halves(dw)
	f.work.pool.NormalizeTangent(n.describe(f), dy, dx, dWeight, dBias)
}
