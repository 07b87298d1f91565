package trial

import (
	"math"
	"testing"
	"time"

	"github.com/optzoo/optzoo/host/data"
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native"
	"github.com/optzoo/optzoo/host/kernel"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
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
	pool := kernel.NewPool(1)
	defer pool.Close()
	problem = problem.WithRows(make([]float32, rows), targets, 1)
	model := native.New(native.Config{Problem: problem, Pool: pool})

	for limit, tolerance := range map[int]float64{math.MaxInt: 1e-6, sampleRows: 0.07} {
		scores := map[suite.Metric]float64{}
		err := score(t.Context(), model.At(engine.Weights{Params: make([]float32, problem.Model.Size())}), model.EvaluationRows(), problem, suite.Train, limit, scores)
		if err != nil || len(scores) != 1 || math.Abs(scores[suite.TrainLoss]-0.5) > tolerance {
			t.Errorf("at most %d rows gave %v, %v; want a loss of 0.5", limit, scores, err)
		}
	}
}
