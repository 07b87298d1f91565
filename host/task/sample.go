package task

import (
	"context"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/nn"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/internal/splitmix"
)

// MaxSample is the limit on the bytes of a sample.
const MaxSample = 100_000

// Sample has a text's model write so many bytes, each drawn from its prediction. It goes on from
// the first token of the training text, which is not among them.
func (p *Problem) Sample(ctx context.Context, model engine.Predictor, length int, seed uint64) ([]byte, error) {
	alphabet, width, pool := p.Train.Alphabet(), p.Layout().Outputs/p.Layout().Positions(), kernel.NewPool(1)
	defer pool.Close()
	// A model may have more outputs than there are tokens, and the others stand for no byte.
	criterion := nn.NewCriterion(pool, p.Loss, len(alphabet))

	// No position sees a later one, so it doesn't matter what the rest of the window holds.
	var first data.Batch
	p.Train.Read(0, 1, &first)
	window, last := first.Inputs, 0
	text, drawn := make([]byte, length), make([]float32, 1)
	for i := range text {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		logits := model.Predict(window, 1)[last*width:][:len(alphabet)]
		criterion.Sample(logits, splitmix.At(seed, i), drawn)
		text[i] = alphabet[int(drawn[0])]
		if last++; last == len(window) {
			last = copy(window, window[1:])
		}
		window[last] = drawn[0]
	}
	return text, nil
}
