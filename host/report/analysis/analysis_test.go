package analysis_test

import (
	"math"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/report/analysis"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
)

var inf = math.Inf(1)

func analyse(task store.Task) *analysis.Task { return analysis.New(rt.Run(task)).Tasks[0] }

func TestFailuresAreRankedLast(t *testing.T) {
	for _, measure := range []metric.Metric{metric.TrainLoss, metric.TestAccuracy} {
		task := rt.Task("t",
			rt.Row("fair", 0.5, 0.5, 0.5),
			store.Row{Label: "n/a", NotApplicable: "no stages"},
			store.Row{Label: "pending", Final: nil},
			rt.Row("all failed", rt.Diverged, rt.Crashed, rt.TimedOut),
			rt.Row("one lucky seed", 0.001, rt.Diverged, rt.Diverged),
			rt.Row("one failure", 0.1, 0.2, rt.Diverged),
			rt.Row("good", 0.2, 0.2, 0.2),
		)
		task.Metric = measure
		var got []string
		for _, row := range analyse(task).Ranked {
			got = append(got, row.Label)
		}
		if want := []string{"good", "one failure", "fair", "one lucky seed", "all failed", "pending", "n/a"}; !slices.Equal(got, want) {
			t.Errorf("by %s: got %q, want %q", measure, got, want)
		}
	}
}

func TestCostsAreInterpolatedAtTheFirstArrival(t *testing.T) {
	history := store.History{
		Steps: []int{0, 10, 20, 30}, Seconds: []float64{0, 1, 2, 3}, Gradients: []float64{0, 30, 60, 90},
		Scores: map[metric.Metric][]float64{metric.TrainLoss: {2, 0.5, 10, 0.1}, metric.TestAccuracy: {0.1, 0.5, 0.4, 0.909091}},
	}
	stored := rt.Task("t", rt.With(rt.Row("a", 0.1, rt.Diverged), func(result *store.Result) { result.History = history }))
	for _, test := range []struct {
		measure       metric.Metric
		target, steps float64
	}{
		{metric.TrainLoss, 3, 0}, {metric.TrainLoss, 1, 5}, {metric.TrainLoss, 0.9, 6}, {metric.TrainLoss, 0.5, 10},
		{metric.TrainLoss, 0.4, 27}, {metric.TrainLoss, 0.1, 30}, {metric.TrainLoss, 0.01, inf}, {metric.TestAccuracy, 0.21, 3},
	} {
		stored.Metric, stored.Target = test.measure, &test.target
		row := analyse(stored).Row("a")
		for i, perStep := range []float64{1, 3, 0.1} {
			sample, want := row.Sample(metric.Of(metric.ToTarget)[i]), perStep*test.steps
			if sample[1] != want && !(math.Abs(sample[1]-want) < 1e-12) || sample[2] != inf {
				t.Errorf("%s %v: got %v, want %v and a failure", metric.Of(metric.ToTarget)[i], test.target, sample, want)
			}
		}
	}
}

func TestTargetsAgreeWithFinalScoresWhereTheHistoryScoredASample(t *testing.T) {
	endingAt := func(label string, sample, whole float64) store.Row {
		return rt.With(rt.Row(label, 1), func(result *store.Result) {
			result.History.Steps, result.Final[metric.TestAccuracy] = []int{0, 100, 200}, whole
			result.History.Scores = map[metric.Metric][]float64{metric.TestAccuracy: {0.1, sample - 0.1, sample}}
		})
	}
	stored := rt.Task("t", endingAt("base", 0.793, 0.764), endingAt("flattered", 0.80, 0.76), endingAt("belittled", 0.78, 0.814))
	stored.Metric = metric.TestAccuracy
	task := analyse(stored)
	if *task.Goal != 0.764 || !task.Sampled() {
		t.Errorf("the target is %v", *task.Goal)
	}
	for label, want := range map[string]float64{"base": 200, "flattered": inf, "belittled": 150} {
		if got := task.Row(label).Summary(metric.StepsToTarget).Median; got != want {
			t.Errorf("%s takes %v steps, want %v", label, got, want)
		}
	}
}

func TestRoundingSeparatesNoRows(t *testing.T) {
	task := analyse(rt.Task("t", rt.Row("zero", six(0)...), rt.Row("an ulp off", six(3.553e-15)...), rt.Row("small", six(1e-12)...)))
	zero, off, small := task.Row("zero"), task.Row("an ulp off"), task.Row("small")
	if got := off.DifferenceFrom(zero); got != (stats.Summary{N: 6}) || off.Reached() != 6 {
		t.Errorf("a rounding error is the difference %+v, and %d seeds arrive", got, off.Reached())
	}
	if small.DifferenceFrom(zero).Sign() != +1 || small.Reached() != 0 {
		t.Error("a loss that float32 resolves is taken for zero")
	}
	if best := task.Best(metric.TrainLoss); !slices.Equal(best, []*analysis.Row{zero, off}) {
		t.Errorf("%d rows are the best", len(best))
	}
}

func TestTwoFailedRowsHaveNoDifference(t *testing.T) {
	const x = rt.Diverged
	stored := rt.Task("t", rt.Row("b", 1, x, x, x, 1, x), rt.Row("a", x, 0.5, x, x, 0.5, x))
	if task := analyse(stored); task.Row("a").DifferenceFrom(task.Row("b")).N != 0 || len(task.Best(metric.TrainLoss)) != 0 {
		t.Error("one is set above the other")
	}
	if check := judge(suite.Claim{Relation: suite.Better}, stored).Checks[0]; check.Effect.N != 0 || check.Verdict != undecided {
		t.Errorf("got %+v", check)
	}
}

func TestSeedsThatEndAtDifferentStepsShareOneCurve(t *testing.T) {
	row := analysis.New(rt.Timed()).Tasks[0].Row("kfac")
	curve, taken := analysis.FollowScore(metric.TrainLoss, row.Results...), row.StepsTaken()
	if last := curve[len(curve)-1]; taken.Low == taken.High || last.Step != int(taken.Median) || last.Summary != row.Summary(metric.TrainLoss) {
		t.Errorf("trials of %+v steps end at %+v", taken, last)
	}
}

func TestBatchSizesShareOneTarget(t *testing.T) {
	series := analysis.New(rt.Swept()).Series[2]
	easiest := 0.0
	for _, task := range series.Tasks {
		easiest = max(easiest, task.Row(task.Baseline).Summary(task.Metric).High)
	}
	for _, task := range series.Tasks {
		if !series.OfBatches() || *task.Goal != easiest {
			t.Errorf("%s has the target %v, want %v", task.Name, *task.Goal, easiest)
		}
	}
}

func TestEverySuccessfulSeedOfTheBaselineReachesTheDefaultTarget(t *testing.T) {
	for _, measure := range []metric.Metric{metric.TrainLoss, metric.TestAccuracy} {
		stored := rt.Task("t", rt.Row("base", 0.1, 0.3, 0.2, rt.Diverged), rt.Row("other", 0.29, 0.31, 0.31, 0.31))
		stored.Metric = measure
		task := analyse(stored)
		if base, other := task.Row("base").Reached(), task.Row("other").Reached(); base != 3 || other != 1 {
			t.Errorf("%s: %d and %d seeds arrive, want 3 and 1", measure, base, other)
		}
	}
	if goal := analyse(rt.Task("t", rt.Row("base", rt.Diverged, 3))).Goal; goal != nil {
		t.Errorf("a baseline that failed or only rose sets the target %v", *goal)
	}
}

func TestTuningNeverLooksAtTestScores(t *testing.T) {
	stored := rt.Task("t", rt.Tuned(rt.Row("a", 1), rt.Diverged, 1, 3, 0.1, 0.5))
	stored.Metric = metric.TestAccuracy
	if got, want := analyse(stored).Row("a").BestSoFar(), []float64{-inf, 0.495, 0.495, 0.9, 0.9}; !slices.Equal(got, want) {
		t.Errorf("got %v, want the validation accuracies %v", got, want)
	}
}

func TestHistoryEndsWhereHalfOfTheSeedsHaveFailed(t *testing.T) {
	task := analyse(rt.Task("t", rt.Row("one", 0.1, 0.3, rt.Diverged), rt.Row("two", 0.1, rt.Diverged, rt.Diverged)))
	one, two := analysis.FollowScore(metric.TrainLoss, task.Row("one").Results...), analysis.FollowScore(metric.TrainLoss, task.Row("two").Results...)
	if last := one[len(one)-1]; last.Step != rt.Steps || last.Median != 0.3 || last.Low != 0.1 || last.High != 0.3 {
		t.Errorf("with one failure the curve ends at %+v", last)
	}
	if math.IsInf(two[3].Median, 0) || two[4].Median != inf {
		t.Errorf("with two failures after the fourth point: %+v, then %+v", two[3], two[4])
	}
}
