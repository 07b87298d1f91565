package trial

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine/journal"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

const (
	// sampleRows is how much of a data set is scored for a point of the history. In a text,
	// this and the next two count tokens.
	sampleRows = 1024
	// Targets are read from the tracked split, so more of that is: targetRows, or for
	// a small model as many rows as make targetWork when multiplied by its parameters.
	targetRows = 10_000
	targetWork = 1_000_000_000
)

// sampleOf returns how many rows of a split are scored at each point.
func (r *run) sampleOf(split metric.Split) int {
	if split == r.Tracked && r.Phase != store.Tuning && !r.RoughHistory {
		return r.largeSample()
	}
	return sampleRows
}

func (r *run) largeSample() int {
	if r.Problem.OnDemand() { // reading may cost far more than a small model does
		return targetRows
	}
	return max(targetRows, targetWork/r.Problem.Layout().Size)
}

// finalSample returns how many rows of a split are scored at the end. Under RoughTrainScore that is about as many
// training rows as were trained on, unless a sample would save little, or there were no steps and scoring is all that was asked.
// A training set that is read on demand may be of any size, and so is always sampled.
func (r *run) finalSample(split metric.Split) int {
	if split == metric.Train && r.Problem.OnDemand() {
		if r.RoughTrainScore {
			return min(max(sampleRows, r.Result.Steps*r.Problem.Task.Batch), targetRows)
		}
		return cmp.Or(r.Problem.Task.EvalRows, targetRows)
	}
	if !r.RoughTrainScore || split != metric.Train || r.Result.Steps == 0 {
		return math.MaxInt
	}
	rows, positions := r.Problem.Scored(string(split)).Len(), r.Problem.Layout().Positions()
	trained := min(r.Result.Steps, rows) * min(r.Problem.Task.Batch, rows) * positions
	if limit := max(r.largeSample(), trained); limit < rows*positions/2 {
		return limit
	}
	return math.MaxInt
}

// recordPoint adds the scores on a sample of the data to the history.
func (r *run) recordPoint(ctx context.Context) error {
	at, err := r.weights(ctx)
	if err != nil {
		return err
	}
	model, scores := r.evaluator().At(at), map[metric.Metric]float64{}
	for _, split := range slices.Compact([]metric.Split{metric.Train, r.Tracked}) {
		sample := batchesOf(r.Problem, split, r.evaluator().EvaluationRows(), r.sampleOf(split))
		if err := r.score(ctx, model, split, sample, scores); err != nil {
			return err
		}
	}
	if err := r.checkDivergence(scores); err != nil {
		return err
	}

	result, history := r.Result, &r.Result.History
	history.Steps = append(history.Steps, result.Steps)
	history.Seconds = append(history.Seconds, result.Seconds)
	history.Gradients = append(history.Gradients, result.Gradients)
	if history.Scores == nil {
		history.Scores = map[metric.Metric][]float64{}
	}
	for measure, value := range scores {
		history.Scores[measure] = append(history.Scores[measure], value)
	}
	for name, value := range r.Latest {
		if result.Curves == nil {
			result.Curves = map[string]store.Curve{}
		}
		curve := result.Curves[name]
		result.Curves[name] = store.Curve{Steps: append(curve.Steps, result.Steps), Values: append(curve.Values, value)}
	}
	return nil
}

// checkDivergence catches what the losses of the batches can't: weights ruined by the last step before an evaluation.
func (r *run) checkDivergence(scores map[metric.Metric]float64) error {
	var unfit []metric.Metric
	for _, measure := range slices.Sorted(maps.Keys(scores)) {
		switch value := scores[measure]; {
		case finite.Is(value):
		case measure == measure.Split().Loss():
			return r.diverged(value)
		default:
			unfit = append(unfit, measure)
		}
	}
	if unfit != nil {
		return &ending{store.Diverged, fmt.Sprintf("by step %d the score %s was %v", r.Result.Steps, unfit[0], scores[unfit[0]])}
	}
	losses := r.Result.History.Scores[metric.TrainLoss]
	if loss := scores[metric.TrainLoss]; len(losses) > 0 && journal.Diverged(losses[0], loss) {
		return r.diverged(loss)
	}
	return nil
}

// checkRise ends a trial whose last loss is well above its first. Both are from the history, and so from
// the same sample. A probe is exempt: it steps towards an example that is off the data, on purpose.
func checkRise(result *store.Result) error {
	losses := result.History.Scores[metric.TrainLoss]
	if len(losses) == 0 || result.Key.Probe != "" {
		return nil
	}
	first, last := losses[0], losses[len(losses)-1]
	if !journal.EndedHigher(first, last) {
		return nil
	}
	return &ending{store.Diverged, fmt.Sprintf("the training loss ended at %.4g, well above its first value of %.4g", last, first)}
}

// finish scores the last weights on whole data sets, but for finalSample and the task's EvalRows.
// A tuning trial does so only where its winner is chosen.
func (r *run) finish(ctx context.Context) error {
	final := map[metric.Metric]float64{}
	for measure, values := range r.Result.History.Scores {
		final[measure] = values[len(values)-1]
	}
	last, err := r.weights(ctx)
	if err != nil {
		return err
	}
	model := r.evaluator().At(last)
	for _, split := range []metric.Split{metric.Train, metric.Validation, metric.Test} {
		set := r.Problem.Scored(string(split))
		_, sampled := final[split.Loss()]
		known := set == nil || sampled && r.sampleOf(split) >= set.Len()*r.Problem.Layout().Positions()
		if known || split != r.Tracked && r.Phase == store.Tuning {
			continue
		}
		sample := batchesOf(r.Problem, split, r.evaluator().EvaluationRows(), r.finalSample(split))
		if err := r.score(ctx, model, split, sample, final); err != nil {
			return err
		}
		if rows := rowsIn(sample); rows < rowsIn(batchesOf(r.Problem, split, r.evaluator().EvaluationRows(), math.MaxInt)) {
			r.Result.TrainSample = float64(rows) / float64(set.Len())
		}
	}
	if err := r.checkDivergence(final); err != nil {
		return err
	}
	r.Result.Final, r.Result.Weights = final, hash(last)
	if r.Save != nil {
		if err := r.Save(last.Params, last.Buffers); err != nil {
			return err
		}
	}
	if r.Trained != nil {
		return r.Trained(model, last)
	}
	return nil
}

func (r *run) evaluator() engine.Evaluator { return r.session.Machine().Engine }

func (r *run) weights(ctx context.Context) (engine.Weights, error) {
	m := r.session.Machine()
	buffers, err := m.EvaluatedBuffers(ctx)
	at := engine.Weights{Params: m.Evaluated(), Buffers: buffers}
	m.Engine.Wait() // tells of a failure to load them
	return at, err
}

func hash(w engine.Weights) string {
	sum := sha256.New()
	for _, values := range [][]float32{w.Params, w.Buffers} {
		for chunk := range slices.Chunk(values, 1<<14) {
			_ = binary.Write(sum, binary.LittleEndian, chunk) // a hash never fails
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
