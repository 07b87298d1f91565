package analysis_test

import (
	"math"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/report/analysis"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

var inf = math.Inf(1)

func analyse(task store.Task) *analysis.Task { return analysis.New(rt.Run(task)).Tasks[0] }

func TestFailuresAreRankedLast(t *testing.T) {
	for _, metric := range []suite.Metric{suite.TrainLoss, suite.TestAccuracy} {
		task := rt.Task("t",
			rt.Row("fair", 0.5, 0.5, 0.5),
			store.Row{Label: "n/a", NotApplicable: "no stages"},
			store.Row{Label: "pending", Final: nil},
			rt.Row("all failed", rt.Diverged, rt.Crashed, rt.TimedOut),
			rt.Row("one lucky seed", 0.001, rt.Diverged, rt.Diverged),
			rt.Row("one failure", 0.1, 0.2, rt.Diverged),
			rt.Row("good", 0.2, 0.2, 0.2),
		)
		task.Metric = metric
		var got []string
		for _, row := range analyse(task).Ranked {
			got = append(got, row.Label)
		}
		if want := []string{"good", "one failure", "fair", "one lucky seed", "all failed", "pending", "n/a"}; !slices.Equal(got, want) {
			t.Errorf("by %s: got %q, want %q", metric, got, want)
		}
	}
}

func TestCostsAreReadAtTheFirstArrival(t *testing.T) {
	history := store.History{
		Steps: []int{0, 10, 20, 30}, Seconds: []float64{0, 1, 2, 3}, Gradients: []float64{0, 30, 60, 90},
		Scores: map[suite.Metric][]float64{suite.TrainLoss: {2, 0.5, 0.7, 0.1}},
	}
	stored := rt.Task("t", rt.With(rt.Row("a", 0.1, rt.Diverged), func(result *store.Result) { result.History = history }))
	for target, want := range map[float64][]float64{0.5: {10, 30, 1}, 0.4: {30, 90, 3}, 0.01: {inf, inf, inf}} {
		stored.Target = &target
		row := analyse(stored).Row("a")
		for i, cost := range analysis.Costs {
			if sample := row.Sample(cost); sample[1] != want[i] || sample[2] != inf {
				t.Errorf("%s of %v: got %v, want %v and a failure", cost, target, sample, want[i])
			}
		}
	}
}

func TestEverySuccessfulSeedOfTheBaselineReachesTheDefaultTarget(t *testing.T) {
	for _, metric := range []suite.Metric{suite.TrainLoss, suite.TestAccuracy} {
		stored := rt.Task("t", rt.Row("base", 0.1, 0.3, 0.2, rt.Diverged), rt.Row("other", 0.29, 0.31, 0.31, 0.31))
		stored.Metric = metric
		task := analyse(stored)
		if base, other := task.Row("base").Reached(), task.Row("other").Reached(); base != 3 || other != 1 {
			t.Errorf("%s: %d and %d seeds arrive, want 3 and 1", metric, base, other)
		}
	}
	if goal := analyse(rt.Task("t", rt.Row("base", rt.Diverged, 3))).Goal; goal != nil {
		t.Errorf("a baseline that failed or only rose sets the target %v", *goal)
	}
}

func TestTuningNeverLooksAtTestScores(t *testing.T) {
	stored := rt.Task("t", rt.Tuned(rt.Row("a", 1), rt.Diverged, 1, 3, 0.1, 0.5))
	stored.Metric = suite.TestAccuracy
	if got, want := analyse(stored).Row("a").BestSoFar(), []float64{-inf, 0.495, 0.495, 0.9, 0.9}; !slices.Equal(got, want) {
		t.Errorf("got %v, want the validation accuracies %v", got, want)
	}
}

func TestHistoryEndsWhereHalfOfTheSeedsHaveFailed(t *testing.T) {
	task := analyse(rt.Task("t", rt.Row("one", 0.1, 0.3, rt.Diverged), rt.Row("two", 0.1, rt.Diverged, rt.Diverged)))
	one, two := task.Row("one").History(suite.TrainLoss), task.Row("two").History(suite.TrainLoss)
	if last := one[len(one)-1]; last.Step != rt.Steps || last.Median != 0.3 || last.Low != 0.1 || last.High != 0.3 {
		t.Errorf("with one failure the curve ends at %+v", last)
	}
	if math.IsInf(two[3].Median, 0) || two[4].Median != inf {
		t.Errorf("with two failures after the fourth point: %+v, then %+v", two[3], two[4])
	}
}
