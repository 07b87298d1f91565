package regress_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/report/regress"
	rt "github.com/optzoo/optzoo/host/report/reporttest"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

var standard = regress.Options{Threshold: 0.05}

func compare(t *testing.T, before, after *store.Run, options regress.Options) *regress.Comparison {
	t.Helper()
	comparison, err := regress.Compare(before, after, options)
	if err != nil {
		t.Fatal(err)
	}
	return comparison
}

func single(row store.Row) *store.Run { return rt.Run(rt.Task("t", row)) }

func TestOutcomes(t *testing.T) {
	usual := rt.Row("a", 1, 2, 3, 4, 5, 6)
	flaky := rt.Row("a", 1, 2, 3, 4, 5, rt.Diverged)
	absent := store.Row{Label: "a", NotApplicable: "no stages"}
	for name, test := range map[string]struct {
		before, after store.Row
		want          regress.Outcome
	}{
		"the same":                  {usual, usual, regress.SameBits},
		"fewer seeds":               {usual, rt.Row("a", 1, 2), regress.SameBits},
		"slower":                    {usual, rt.Slowed(rt.Row("a", 1, 2, 3, 4, 5, 6), 3), regress.SameBits},
		"other weights":             {usual, rt.With(rt.Row("a", 1, 2, 3, 4, 5, 6), func(r *store.Result) { r.Weights = "x" }), regress.Unchanged},
		"worse, amid seeds' spread": {usual, rt.Row("a", 1.1, 2.2, 3.3, 4.4, 5.5, 6.6), regress.Regression},
		"off zero by rounding":      {rt.Row("a", 0, 0, 0, 0, 0, 0), rt.Row("a", 4e-15, 4e-15, 4e-15, 4e-15, 4e-15, 4e-15), regress.Unchanged},
		"a little worse":            {usual, rt.Row("a", 1.01, 2.02, 3.03, 4.04, 5.05, 6.06), regress.Tolerated},
		"large, not significant":    {usual, rt.Row("a", 2, 4, 6, 8, 10, 5), regress.Unchanged},
		"better":                    {usual, rt.Row("a", 0.5, 1, 2, 3, 4, 5), regress.Improved},
		"three seeds":               {usual, rt.Row("a", 10, 20, 30), regress.Inconclusive},
		"a new divergence":          {usual, flaky, regress.NewFailure},
		"a new timeout":             {usual, rt.Row("a", rt.TimedOut), regress.NewFailure},
		"an old divergence":         {flaky, flaky, regress.SameBits},
		"one more divergence":       {flaky, rt.Row("a", 1, 2, 3, 4, rt.Diverged, rt.Diverged), regress.NewFailure},
		"a crash in its place":      {flaky, rt.Row("a", 1, 2, 3, 4, 5, rt.Crashed), regress.NewFailure},
		"a divergence mended":       {flaky, usual, regress.Unchanged},
		"a new seed fails":          {rt.Row("a", 1, 2), rt.Row("a", 1, 2, rt.Diverged), regress.NewFailure},
		"no longer applies":         {usual, absent, regress.NewFailure},
		"never applied":             {absent, absent, regress.SameBits},
		"applies at last":           {absent, usual, regress.Added},
		"not run yet":               {usual, store.Row{Label: "a"}, regress.Incomplete},
	} {
		if got := compare(t, single(test.before), single(test.after), standard).Changes[0].Outcome; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAccuracyIsJudgedByItsErrorRate(t *testing.T) {
	scoring := func(accuracy float64) *store.Run {
		run := single(rt.With(rt.Row("a", 1, 1, 1, 1, 1, 1), func(r *store.Result) { r.Final[metric.TestAccuracy] = accuracy }))
		run.Tasks[0].Metric = metric.TestAccuracy
		return run
	}
	if got := compare(t, scoring(0.98), scoring(0.97), standard).Changes[0].Outcome; got != regress.Regression {
		t.Errorf("from 98%% to 97%%: %q", got)
	}
	if got := compare(t, scoring(0.97), scoring(0.98), standard).Changes[0].Outcome; got != regress.Improved {
		t.Errorf("from 97%% to 98%%: %q", got)
	}
}

func TestHundredsOfRows(t *testing.T) {
	const tasks = 25 // of twelve rows each
	before, after := rt.Zoo(tasks, 6, 0, 1), rt.Zoo(tasks, 6, 0, 2)
	if same := compare(t, before, after, standard); len(same.Changes) != 300 || same.Failing() != 0 || same.Warnings != nil {
		t.Errorf("unchanged: %d of %d rows fail, with warnings %q", same.Failing(), len(same.Changes), same.Warnings)
	}
	if timed := compare(t, before, after, regress.Options{Threshold: 0.05, Timings: true}); timed.Failing() == 0 {
		t.Error("the timings are too quiet to show that they are left out")
	}

	rt.With(after.Tasks[17].Rows[6], func(result *store.Result) { result.Final[metric.TrainLoss] *= 1.1 })
	worse := compare(t, before, after, standard)
	if first := worse.Changes[0]; worse.Failing() != 1 || first.Task != "task-18" || first.Label != "kfac" {
		t.Errorf("one row is worse: %d fail, first %s on %s", worse.Failing(), first.Label, first.Task)
	}
}

func TestWarnings(t *testing.T) {
	after := single(rt.With(rt.Row("a", 1), func(result *store.Result) {
		result.Machine.CPU, result.Machine.Bench, result.Key.Steps = "Other CPU", "v9", 5
		result.Key.Settings, result.Weights = map[string]string{"momentum": "0.9"}, "other"
	}))
	after.Threads, after.Tasks[0].Rows[0].Final[0].Result.Key.Problem = 8, "other"
	got := compare(t, rt.Run(rt.Task("t", rt.Row("a", 1), rt.Row("b", 1))), after, standard).Warnings
	want := []string{
		"the runs differ in machine: Example CPU (avx2, linux/amd64, go1.26.0), then Other CPU (avx2, linux/amd64, go1.26.0)",
		"the runs differ in threads: 2, then 8",
		"results changed, but no change is significant with under 6 seeds in common (t/a)",
		"the runs differ in steps: 1000, then 5 (t/a)",
		"the runs differ in the task's definition or data (t/a)",
		"the runs differ in the setting lr: 0.1, then unset (t/a)",
		"the runs differ in the setting momentum: unset, then 0.9 (t/a)",
		"the new run lacks rows of the old (t/b)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestTimingAWatchedRunAgainstAnUnwatchedOneIsAWarning(t *testing.T) {
	watched := single(rt.With(rt.Row("a", 1), func(result *store.Result) { result.Key.Watch = true }))
	for timings, want := range map[bool][]string{false: nil, true: {"only one of the runs was watched, which can slow its steps (t/a)"}} {
		if got := compare(t, single(rt.Row("a", 1)), watched, regress.Options{Timings: timings}).Warnings; !slices.Equal(got, want) {
			t.Errorf("with timings %t: got %q", timings, got)
		}
	}
}

func TestANewHyperparameterThatChangesNoBitIsNoWarning(t *testing.T) {
	after := single(rt.With(rt.Row("a", 1), func(result *store.Result) {
		result.Key.Settings = map[string]string{"lr": "0.1", "output_mult": "1"}
	}))
	if got := compare(t, single(rt.Row("a", 1)), after, standard).Warnings; len(got) > 0 {
		t.Error(got)
	}
}

func TestAnotherWinnerIsNoRegressionWithinTuningNoise(t *testing.T) {
	before := rt.Tuned(rt.Row("a", 1, 2, 3, 4, 5, 6), 1.6, 1.2, 1, 1.1, 1.5)
	worse := func(tuning ...float64) regress.Outcome {
		after := rt.Tuned(rt.Row("a", 1.01, 2.02, 3.03, 4.04, 5.05, 6.06), tuning...)
		return compare(t, single(before), single(after), regress.Options{}).Changes[0].Outcome
	}
	if same, other := worse(1.6, 1.2, 1, 1.1, 1.5), worse(1.6, 1.2, 1.1, 1, 1.5); same != regress.Regression || other != regress.Unchanged {
		t.Errorf("1%% worse is %q with the same winner, and %q with another", same, other)
	}
}
