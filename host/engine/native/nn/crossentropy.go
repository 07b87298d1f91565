package nn

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/internal/splitmix"
)

// row is one example's part of a slice with width values for each.
func (t *tile) row(data []float32, row int) []float32 { return data[row*t.width:][:t.width] }

func (t *tile) rows() int { return len(t.output) / t.width }

// exponentials gives each logit less its row's largest, and the exponential of that.
func (t *tile) exponentials() (shifted, exps []float32) {
	shifted, exps = t.scratch[0], t.scratch[1]
	for row := range t.rows() {
		logits := t.row(t.output, row)
		kernel.Affine(t.row(shifted, row), 1, logits, -slices.Max(logits))
	}
	kernel.Exp(exps, shifted)
	return shifted, exps
}

// crossEntropy is Σ log Σⱼ exp(xⱼ) − x_class.
func crossEntropy(t *tile) float64 {
	shifted, exps := t.exponentials()
	sum := 0.0
	for row, target := range t.other {
		class, weights := int(target), t.row(exps, row)
		total := kernel.Sum(weights)
		sum += math.Log(total) - float64(t.row(shifted, row)[class])
		if t.dst != nil {
			gradient := t.row(t.dst, row)
			kernel.Affine(gradient, t.scale/float32(total), weights, 0)
			gradient[class] = t.scale * float32(float64(weights[class])/total-1)
		}
	}
	return sum
}

// categoricalDivergence is KL(softmax(old) ‖ softmax(x)). It works in float64, as the
// result is of second order in x − old, which is often tiny.
func categoricalDivergence(t *tile) float64 {
	sum := 0.0
	for row := range t.rows() {
		moved, old := t.row(t.output, row), t.row(t.other, row)
		movedNorm, oldNorm := logSumExp(moved), logSumExp(old)
		for j := range moved {
			logQ, logP := float64(moved[j])-movedNorm, float64(old[j])-oldNorm
			p := math.Exp(logP)
			sum += p * (logP - logQ)
			if t.dst != nil {
				t.row(t.dst, row)[j] = t.scale * float32(math.Exp(logQ)-p)
			}
		}
	}
	return sum
}

func logSumExp(logits []float32) float64 {
	largest, total := float64(slices.Max(logits)), 0.0
	for _, x := range logits {
		total += math.Exp(float64(x) - largest)
	}
	return largest + math.Log(total)
}

// categoricalCurvature is p ⊙ (v − ⟨p, v⟩)/n, with p the softmax.
func categoricalCurvature(t *tile) float64 {
	_, exps := t.exponentials()
	for row := range t.rows() {
		weights, v := t.row(exps, row), t.row(t.other, row)
		total := kernel.Sum(weights)
		scale, mean := t.scale/float32(total), float32(kernel.Dot(weights, v)/total)
		kernel.MulAdd(t.row(t.dst, row), scale, weights, v, -scale*mean, weights)
	}
	return 0
}

func sampleCategorical(t *tile) float64 {
	_, exps := t.exponentials()
	for row := range t.dst {
		weights := t.row(exps, row)
		left := float64(splitmix.Uniform(t.key, t.first/t.width+row)) * kernel.Sum(weights)
		class := 0
		for class < t.width-1 && left >= float64(weights[class]) {
			left -= float64(weights[class])
			class++
		}
		t.dst[row] = float32(class)
	}
	return 0
}
