package trial

import (
	"testing"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task"
)

func TestTargetsAreReadOnAllOfAUsualTestSet(t *testing.T) {
	found, err := task.Find("mnist-mlp")
	if err != nil {
		t.Fatal(err)
	}
	problem, err := found.Synthetic()
	if err != nil {
		t.Fatal(err)
	}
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

func TestASampleOfATextIsCountedInTokens(t *testing.T) {
	found, err := task.Find("shakespeare-small")
	if err != nil {
		t.Fatal(err)
	}
	problem, err := found.Synthetic()
	if err != nil {
		t.Fatal(err)
	}
	counted := tokenCounter{context: problem.Layout().Context}
	scores := map[metric.Metric]float64{}
	if err := score(t.Context(), &counted, 16, problem, metric.Train, sampleRows, scores); err != nil {
		t.Fatal(err)
	}
	if counted.tokens != sampleRows || counted.batches < textPlaces || scores[metric.TrainAccuracy] != 0.5 {
		t.Errorf("%d tokens from %d places gave %v", counted.tokens, counted.batches, scores)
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
