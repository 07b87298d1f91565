package trial

import (
	"math"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
)

// Whole trials are tested through the command, in cmd/bench.

func TestWhichStoredResultsSettleATrial(t *testing.T) {
	for _, c := range []struct {
		status store.Status
		limit  time.Duration
		want   bool
	}{
		{store.OK, 0, true},
		{store.Diverged, 0, true},
		{store.Crashed, time.Minute, false},
		{store.Timeout, time.Minute, true},
		{store.Timeout, time.Second, true},
		{store.Timeout, time.Hour, false},
		{store.Timeout, 0, false},
	} {
		if got := (Limits{TimeLimit: c.limit}).Settles(&store.Result{Status: c.status, TimeLimit: 60}); got != c.want {
			t.Errorf("%+v gave %t", c, got)
		}
	}
}

func TestATrialThatEndsWellAboveItsFirstLossIsNotOK(t *testing.T) {
	for name, c := range map[string]struct {
		losses []float64
		probe  string
		ok     bool
	}{
		"ruined":                 {losses: []float64{2.3, 0.5, 300}},
		"doubled":                {losses: []float64{2.3, 4.6}},
		"ruined by fine-tuning":  {losses: []float64{0.05, 2.3}},
		"ruined from zero":       {losses: []float64{0, 2}},
		"ruined from below zero": {losses: []float64{-3, 5}},
		"a spike that passed":    {losses: []float64{2.3, 300, 0.5}, ok: true},
		"a little higher":        {losses: []float64{5000, 5100}, ok: true},
		"a rise from near zero":  {losses: []float64{1e-6, 1e-2}, ok: true},
		"falling below zero":     {losses: []float64{-3, -7}, ok: true},
		"unchanged below zero":   {losses: []float64{-3, -3}, ok: true},
		"no steps":               {losses: []float64{2.3}, ok: true},
		"a probe":                {losses: []float64{1e-3, 5}, probe: "at 0", ok: true},
	} {
		result := &store.Result{Status: store.OK, Key: store.Key{Probe: c.probe}}
		result.History.Scores = map[metric.Metric][]float64{metric.TrainLoss: c.losses}
		if err := checkRise(result); (err == nil) != c.ok {
			t.Errorf("%s: got %v", name, err)
		}
		if got := (Limits{}).Settles(result); got != c.ok {
			t.Errorf("%s: stored as ok, it is reused: %t", name, got)
		}
	}
}

func TestScoresWeighEveryRowAlikeAndSamplesSpanTheSet(t *testing.T) {
	found, err := task.Find("curve-1d")
	if err != nil {
		t.Fatal(err)
	}
	problem, err := found.Load(t.Context(), data.Source{Offline: true})
	if err != nil {
		t.Fatal(err)
	}
	// At zero weights a row's loss is its target squared. These rise from 0 to 1, and the last batch is short.
	const rows = 10_001
	targets := make([]float32, rows)
	for i := range targets {
		targets[i] = float32(math.Sqrt(float64(i) / (rows - 1)))
	}
	problem = problem.WithRows(make([]float32, rows), targets, 1)
	model, err := native.Provider{}.Open(engine.Config{Problem: problem})
	if err != nil {
		t.Fatal(err)
	}

	for limit, tolerance := range map[int]float64{math.MaxInt: 1e-6, sampleRows: 0.07} {
		scores := map[metric.Metric]float64{}
		sample := batchesOf(problem, metric.Train, model.EvaluationRows(), limit)
		err := score(t.Context(), model.At(engine.Weights{Params: make([]float32, problem.Model.Size)}), problem, metric.Train, sample, scores)
		if err != nil || len(scores) != 1 || math.Abs(scores[metric.TrainLoss]-0.5) > tolerance {
			t.Errorf("at most %d rows gave %v, %v; want a loss of 0.5", limit, scores, err)
		}
	}
}
