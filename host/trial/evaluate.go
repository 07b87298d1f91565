package trial

import (
	"context"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/nn"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
)

// A sample of a text comes from at least this many places.
const textPlaces = 8

// score adds a split's loss, and its accuracy where there are classes, to scores.
// Of a set with more than limit rows, or a text with more tokens, it takes batches of that size at even spaces.
func score(ctx context.Context, model engine.Predictor, size int, problem *task.Problem, split suite.Split, limit int, scores map[suite.Metric]float64) error {
	set := problem.Scored(string(split))
	if set == nil {
		return nil
	}

	positions := problem.Layout().Positions()
	if positions > 1 {
		limit = (limit-1)/positions + 1
		size = max(1, min(size, limit/textPlaces))
	}
	batches := (set.Len() + size - 1) / size
	taken := min(batches, (limit-1)/size+1)
	var loss float64
	var rows, correct int
	for i := range taken {
		if err := ctx.Err(); err != nil {
			return err
		}
		first := i * batches / taken * size
		count := min(size, set.Len()-first)
		mean, right := model.Score(string(split), first, count)
		loss, correct, rows = loss+float64(count)*mean, correct+right, rows+count
	}
	scores[split.Loss()] = loss / float64(rows)
	if problem.Loss == nn.CrossEntropy {
		scores[split.Accuracy()] = float64(correct) / float64(rows*positions)
	}
	return nil
}
