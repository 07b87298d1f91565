package trial

import (
	"context"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/internal/splitmix"
)

// MaxSample is the limit on the bytes of a sample.
const MaxSample = 100_000

// Sample has a text's model write so many bytes, each drawn from its prediction. It goes on from
// the first token of the training text, which is not among them.
func Sample(ctx context.Context, problem *task.Problem, model engine.Predictor, length int, seed uint64) ([]byte, error) {
	alphabet, width := problem.Train.Alphabet(), problem.Layout().Outputs/problem.Layout().Positions()

	// No position sees a later one, so it doesn't matter what the rest of the window holds.
	var first data.Batch
	problem.Train.Read(0, 1, &first)
	window, last := first.Inputs, 0
	text := make([]byte, length)
	for i := range text {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// A model may have more outputs than there are tokens, and the others stand for no byte.
		logits := model.Predict(window, 1)[last*width:][:len(alphabet)]
		token := quantile(logits, splitmix.Uniform(splitmix.Mix(splitmix.At(seed, i)), 0))
		text[i] = alphabet[token]
		if last++; last == len(window) {
			last = copy(window, window[1:])
		}
		window[last] = float32(token)
	}
	return text, nil
}

// quantile returns the class at which the sum of the softmax's probabilities passes share.
func quantile(logits []float32, share float32) int {
	sums, total, largest := make([]float64, len(logits)), 0.0, slices.Max(logits)
	for i, logit := range logits {
		total += math.Exp(float64(logit - largest))
		sums[i] = total
	}
	return max(0, slices.IndexFunc(sums, func(sum float64) bool { return sum > float64(share)*total })) // 0 for NaN
}
