package trial

import (
	"math"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task"
)

func synthetic(t *testing.T, name string) *task.Problem {
	t.Helper()
	found, err := task.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	problem, err := found.Synthetic()
	if err != nil {
		t.Fatal(err)
	}
	return problem
}

func TestTargetsAreReadOnAllOfAUsualTestSet(t *testing.T) {
	problem := synthetic(t, "mnist-mlp")
	for _, c := range []struct {
		phase store.Phase
		split metric.Split
		want  int
	}{
		{store.Final, metric.Test, 10_000},
		{store.Final, metric.Train, sampleRows},
		{store.Tuning, metric.Test, sampleRows},
	} {
		r := run{Trial: &Trial{Problem: problem, Plan: Plan{Steps: 100, Points: 5, Tracked: metric.Test, Phase: c.phase}}}
		if got := r.sampleOf(c.split); got != c.want {
			t.Errorf("%+v gave %d", c, got)
		}
	}
}

func TestOnlyAShortRoughRunEndsOnASampleOfTheTrainingSet(t *testing.T) {
	problem := synthetic(t, "curve-1d")
	const batch, all = 100, math.MaxInt
	least := (&run{Trial: &Trial{Problem: problem}}).largeSample()
	rows := make([]float32, 10*least)
	problem = problem.WithRows(rows, rows, batch)
	epoch := len(rows) / batch
	for _, c := range []struct {
		rough       bool
		split       metric.Split
		steps, want int
	}{
		{true, metric.Train, 1, least},
		{true, metric.Train, epoch / 4, epoch / 4 * batch},
		{true, metric.Train, epoch/2 + 1, all},
		{true, metric.Train, suite.MaxSteps, all},
		{true, metric.Train, 0, all},
		{true, metric.Test, 1, all},
		{false, metric.Train, 1, all},
	} {
		r := run{Trial: &Trial{Problem: problem, RoughTrainScore: c.rough}, state: state{Result: &store.Result{Steps: c.steps}}}
		if got := r.finalSample(c.split); got != c.want {
			t.Errorf("%+v gave %d", c, got)
		}
	}
}

func TestEvalRowsLimitsEverySample(t *testing.T) {
	problem := synthetic(t, "curve-1d")
	rows := make([]float32, 1000)
	problem = problem.WithRows(rows, rows, 10)
	for _, c := range []struct{ evalRows, limit, want int }{
		{0, math.MaxInt, 1000}, {200, math.MaxInt, 200}, {200, 50, 50}, {5000, math.MaxInt, 1000},
	} {
		problem.Task.EvalRows = c.evalRows
		sample := batchesOf(problem, metric.Train, 10, c.limit)
		if got, last := rowsIn(sample), sample[len(sample)-1].First; got != c.want || last < 800 {
			t.Errorf("%+v gave %d rows, the last batch from row %d", c, got, last)
		}
	}
}

func TestASampleOfATextIsCountedInTokens(t *testing.T) {
	problem := synthetic(t, "shakespeare-small")
	counted := tokenCounter{context: problem.Layout().Context}
	scores := map[metric.Metric]float64{}
	if err := score(t.Context(), &counted, problem, metric.Train, batchesOf(problem, metric.Train, 16, sampleRows), scores); err != nil {
		t.Fatal(err)
	}
	if counted.tokens != sampleRows || counted.batches < textPlaces || scores[metric.TrainAccuracy] != 0.5 {
		t.Errorf("%d tokens from %d places gave %v", counted.tokens, counted.batches, scores)
	}
}

func TestARehearsalScoresAFewBatchesAndTellsOfTheRest(t *testing.T) {
	problem := synthetic(t, "shakespeare-small")
	counted, told := tokenCounter{context: problem.Layout().Context}, 0
	rehearsal := Trial{Problem: problem, Plan: Plan{Threads: 1}, Skipped: func(time.Duration) { told++ }}
	sample := batchesOf(problem, metric.Train, 16, sampleRows)
	if err := rehearsal.score(t.Context(), &counted, metric.Train, sample, map[metric.Metric]float64{}); err != nil {
		t.Fatal(err)
	}
	if counted.batches != 1+rehearsedPerThread || told != 1 {
		t.Errorf("it scored %d of %d batches, and told of the rest %d times", counted.batches, len(sample), told)
	}
}

// tokenCounter is a model that gets half of the tokens right.
type tokenCounter struct {
	engine.Predictor
	context, batches, tokens int
}

func (c *tokenCounter) Score(_ string, batches ...engine.Examples) (loss float64, correct int) {
	for _, batch := range batches {
		c.batches, c.tokens, correct = c.batches+1, c.tokens+batch.Count*c.context, correct+batch.Count*c.context/2
	}
	return 1, correct
}
