package analysis

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// Row is one optimizer's final trials on one task.
type Row struct {
	*store.Row
	Task *Task
	// Results are those that could be read, by ascending seed, and Missing counts the rest.
	Results []*store.Result
	Missing int
	Counts  map[store.Status]int
}

func newRow(task *Task, stored *store.Row) *Row {
	row := &Row{Row: stored, Task: task, Counts: map[store.Status]int{}}
	for _, trial := range stored.Final {
		if trial.Result == nil {
			row.Missing++
			continue
		}
		row.Results = append(row.Results, trial.Result)
		row.Counts[trial.Result.Status]++
	}
	return row
}

// Failures counts the trials that diverged, crashed or ran out of time.
func (r *Row) Failures() int { return len(r.Results) - r.Counts[store.OK] }

// Any reports whether the test is true of some result.
func (r *Row) Any(test func(*store.Result) bool) bool { return slices.ContainsFunc(r.Results, test) }

// Contended reports whether any of the row's timings was taken beside other trials.
func (r *Row) Contended() bool {
	return r.Any(func(result *store.Result) bool { return result.Contended })
}

// Uncounted reports whether the optimizer keeps state that the host can't measure.
func (r *Row) Uncounted() bool {
	return r.Any(func(result *store.Result) bool { return result.Memory.Uncounted })
}

// Sample gives a metric's value for each seed. A failed trial has the worst
// value, and so has one that never reached the target in a cost to it.
func (r *Row) Sample(metric suite.Metric) stats.Sample {
	sample := make(stats.Sample, len(r.Results))
	for _, result := range r.Results {
		if value, ok := r.Task.Value(result, metric); ok {
			sample[result.Key.Seed] = value
		}
	}
	return sample
}

// Summary is the median over seeds. Time per step and memory describe only the
// trials that ended well; in every other metric failures are ranked last.
func (r *Row) Summary(metric suite.Metric) stats.Summary {
	if metric == suite.TimePerStep || metric == suite.Memory {
		return r.Sample(metric).Finite().Summary()
	}
	return r.Sample(metric).Summary()
}

// Reached counts the seeds that arrived at the task's target.
func (r *Row) Reached() int { return len(r.Sample(suite.StepsToTarget).Finite()) }

// DifferenceFrom is the row's score less that of base, paired by seed.
func (r *Row) DifferenceFrom(base *Row) stats.Summary {
	return stats.Paired(base.Sample(r.Task.Metric), r.Sample(r.Task.Metric), stats.Difference)
}

// TimeAgainst compares the row's time per step with that of base, if both have one.
func (r *Row) TimeAgainst(base *Row) (shift stats.Shift, ok bool) {
	from, to := base.Sample(suite.TimePerStep).Finite(), r.Sample(suite.TimePerStep).Finite()
	if len(from) == 0 || len(to) == 0 {
		return shift, false
	}
	return stats.Unpaired(from, to), true
}

// Value reads a metric off one of the task's trials, unless the trial did not measure it.
func (t *Task) Value(result *store.Result, metric suite.Metric) (value float64, ok bool) {
	if result.Status != store.OK {
		return Direction(metric).Worst(), true
	}
	if name, isCurve := metric.Curve(); isCurve {
		values := result.Curves[name].Values
		if len(values) == 0 {
			return 0, false
		}
		return values[len(values)-1], true
	}
	if name, isProbe := metric.Probe(); isProbe && result.Probe != nil {
		value, ok = result.Probe.Figures[name]
		return value, ok
	}
	switch metric {
	case suite.TimePerStep:
		return result.TimePerStep(), result.Steps > 0
	case suite.Memory:
		return float64(result.Memory.Kept + result.Memory.Scratch), !result.Memory.Uncounted
	case suite.StepsToTarget, suite.GradientsToTarget, suite.SecondsToTarget:
		return t.costToTarget(result.History, metric)
	}
	value, ok = result.Final[metric]
	return value, ok
}

func (t *Task) costToTarget(history store.History, cost suite.Metric) (value float64, ok bool) {
	scores := history.Scores[t.Metric]
	if t.Goal == nil || len(scores) == 0 {
		return 0, false
	}
	direction := Direction(t.Metric)
	arrival := slices.IndexFunc(scores, func(score float64) bool { return direction.Gain(score-*t.Goal) >= 0 })
	switch {
	case arrival < 0:
		return math.Inf(1), true
	case cost == suite.StepsToTarget:
		return float64(history.Steps[arrival]), true
	case cost == suite.GradientsToTarget:
		return history.Gradients[arrival], true
	}
	return history.Seconds[arrival], true
}
