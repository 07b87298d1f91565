package trial

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task"
)

// A sample of a text comes from at least this many places.
const textPlaces = 8

// batchesAtOnce is enough to keep threads busy, and few enough to hear an interruption soon.
const batchesAtOnce = 16

// rehearsedPerThread is how many batches of a sample a rehearsal times.
const rehearsedPerThread = 2

// batchesOf chooses the batches, of at most size rows, in which a split is scored. Of a set with
// more than limit rows, or a text with more tokens, it takes them at even spaces. The task's EvalRows is a limit too.
func batchesOf(problem *task.Problem, split metric.Split, size, limit int) []engine.Examples {
	set := problem.Scored(string(split))
	if set == nil {
		return nil
	}
	positions := problem.Layout().Positions()
	limit = min(limit, cmp.Or(problem.Task.EvalRows, limit))
	if positions > 1 {
		limit = (limit-1)/positions + 1
		size = max(1, min(size, limit/textPlaces))
	}
	batches := (set.Len() + size - 1) / size
	taken := min(batches, (limit-1)/size+1)
	sample := make([]engine.Examples, taken)
	for i := range sample {
		first := i * batches / taken * size
		sample[i] = engine.Examples{First: first, Count: min(size, set.Len()-first)}
	}
	return sample
}

// score scores a sample, or in a rehearsal enough of it to tell the pace.
func (t *Trial) score(ctx context.Context, model engine.Predictor, split metric.Split, sample []engine.Examples, scores map[metric.Metric]float64) error {
	if rehearsed := rehearsedPerThread * t.Threads; t.Skipped != nil && len(sample) > rehearsed {
		// The first batch pays for starting up, and so isn't timed.
		if err := score(ctx, model, t.Problem, split, sample[:1], scores); err != nil {
			return err
		}
		began, rest := time.Now(), float64(len(sample)-1-rehearsed)/float64(rehearsed)
		defer func() { t.Skipped(time.Duration(rest * float64(time.Since(began)))) }()
		sample = sample[1 : 1+rehearsed]
	}
	return score(ctx, model, t.Problem, split, sample, scores)
}

// score adds the loss on some batches of a split, and the accuracy where there are classes, to scores.
func score(ctx context.Context, model engine.Predictor, problem *task.Problem, split metric.Split, sample []engine.Examples, scores map[metric.Metric]float64) error {
	if len(sample) == 0 {
		return nil
	}
	if problem.OnDemand() {
		return scoreOnDemand(ctx, model.(engine.Totaler), split, sample, scores)
	}
	set, positions := problem.Scored(string(split)), problem.Layout().Positions()
	examples := func(predictions int) float64 { return float64(predictions) / float64(positions) }
	var loss float64
	var labeled, correct int
	for some := range slices.Chunk(sample, batchesAtOnce) {
		if err := ctx.Err(); err != nil {
			return err
		}
		count := 0
		for _, batch := range some {
			count += problem.Labeled(set, batch.First, batch.Count)
		}
		mean, right := model.Score(string(split), some...)
		loss, correct, labeled = loss+examples(count)*mean, correct+right, labeled+count
	}
	scores[split.Loss()] = loss / examples(labeled)
	if problem.HasAccuracy() {
		scores[split.Accuracy()] = float64(correct) / float64(labeled)
	}
	return nil
}

// scoreOnDemand adds every score that the loss function gives.
func scoreOnDemand(ctx context.Context, model engine.Totaler, split metric.Split, sample []engine.Examples, scores map[metric.Metric]float64) error {
	sums, counts := map[string]float64{}, map[string]float64{}
	for some := range slices.Chunk(sample, batchesAtOnce) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for name, total := range model.Totals(string(split), some...) {
			sums[name] += total.Sum
			counts[name] += total.Count
		}
	}
	for name, sum := range sums {
		scores[split.Score(name)] = sum / counts[name]
	}
	return nil
}

func rowsIn(sample []engine.Examples) (rows int) {
	for _, batch := range sample {
		rows += batch.Count
	}
	return rows
}
