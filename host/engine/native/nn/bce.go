package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/internal/splitmix"
)

// binaryCrossEntropy is Σ softplus(x) − x·y, for logits x and targets y.
func binaryCrossEntropy(t *tile) float64 {
	terms := t.scratch[0]
	kernel.Softplus(terms, t.output)
	kernel.MulAdd(terms, -1, t.output, t.other, 1, terms)
	sum := kernel.Sum(terms)
	bernoulliGradient(t, t.other)
	return sum
}

// bernoulliGradient writes (σ(x) − targets)/n, if it is wanted.
func bernoulliGradient(t *tile, targets []float32) {
	if t.dst == nil {
		return
	}
	residual := t.scratch[0]
	kernel.Sigmoid(residual, t.output)
	// Scaled only after the subtraction, so that equal terms cancel exactly.
	kernel.Axpby(residual, 1, residual, -1, targets)
	kernel.Affine(t.dst, t.scale, residual, 0)
}

// bernoulliDivergence is Σ softplus(x) − softplus(old) − σ(old)·(x − old).
func bernoulliDivergence(t *tile) float64 {
	terms, spare := t.scratch[0], t.scratch[1]
	kernel.Softplus(terms, t.output)
	kernel.Softplus(spare, t.other)
	kernel.Axpby(terms, 1, terms, -1, spare)
	sum := kernel.Sum(terms)

	move, targets := terms, spare
	kernel.Axpby(move, 1, t.output, -1, t.other)
	kernel.Sigmoid(targets, t.other)
	sum -= kernel.Dot(targets, move)
	bernoulliGradient(t, targets)
	return sum
}

// bernoulliCurvature is σ(x)·(1 − σ(x))·v/n.
func bernoulliCurvature(t *tile) float64 {
	p := t.scratch[0]
	kernel.Sigmoid(p, t.output)
	kernel.SigmoidGrad(t.dst, t.other, p)
	kernel.Affine(t.dst, t.scale, t.dst, 0)
	return 0
}

func sampleBernoulli(t *tile) float64 {
	p, draws := t.scratch[0], t.scratch[1]
	kernel.Sigmoid(p, t.output)
	for i := range draws {
		draws[i] = splitmix.Uniform(t.key, t.first+i)
	}
	kernel.Greater(t.dst, p, draws)
	return 0
}
