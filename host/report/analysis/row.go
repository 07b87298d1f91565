package analysis

import (
	"slices"
	"sync"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/report/surrogate"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

// Row is one optimizer's final trials on one task.
type Row struct {
	*store.Row
	Task *Task
	// Source is the run that the row came from.
	Source *store.Run
	// Results are those that could be read, by ascending seed, and Missing counts the rest.
	Results []*store.Result
	Missing int
	Counts  map[store.Status]int
	// Running has what there is of the missing trials that are under way.
	Running []*store.Result

	// model is that of shownStudy, or nil. Both are worked out when first needed.
	model       func() *surrogate.Model
	tuningNoise func() float64
}

func newRow(task *Task, stored *store.Row, source *store.Run) *Row {
	row := &Row{Row: stored, Task: task, Source: source, Counts: map[store.Status]int{}}
	row.model = sync.OnceValue(func() *surrogate.Model { return row.fit(row.shownStudy(), surrogate.Flat) })
	row.tuningNoise = sync.OnceValue(row.findTuningNoise)
	for _, trial := range stored.Final {
		if trial.Result == nil {
			row.Missing++
			if running := source.Unfinished.Of(trial.ID); running != nil {
				row.Running = append(row.Running, running.Result)
			}
			continue
		}
		row.Results = append(row.Results, trial.Result)
		row.Counts[trial.Result.Status]++
	}
	return row
}

// RunsUntuned reports whether the row trains at its optimizer's defaults.
func (r *Row) RunsUntuned() bool { return r.Untuned && r.NotApplicable == "" }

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
func (r *Row) Sample(measure metric.Metric) stats.Sample {
	sample := make(stats.Sample, len(r.Results))
	for _, result := range r.Results {
		if value, ok := r.Task.Value(result, measure); ok {
			sample[result.Key.Seed] = value
		}
	}
	return sample
}

// Summary is the median over seeds. Time per step and memory describe only the
// trials that ended well; in every other metric failures are ranked last.
func (r *Row) Summary(measure metric.Metric) stats.Summary {
	if measure.Is(metric.Resource) {
		return r.Sample(measure).Finite().Summary()
	}
	return r.Sample(measure).Summary()
}

// Failed reports whether half of the seeds or more failed or, in a cost, missed the target.
func (r *Row) Failed(measure metric.Metric) bool {
	return !finite.Is(r.Sample(measure).Summary().Median)
}

// StepsTaken is the length of the row's final trials. Under a time budget, and in a rerun,
// it is their median, among those that ended well.
func (r *Row) StepsTaken() stats.Summary {
	if r.Task.TimeBudget == 0 && r.Rerun == nil {
		return stats.Summarize([]float64{float64(r.Task.Steps)})
	}
	var steps []float64
	for _, result := range r.Results {
		if result.Status == store.OK {
			steps = append(steps, float64(result.Steps))
		}
	}
	return stats.Summarize(steps)
}

// SecondsTaken is the time on the clock of the row's final trials, among those that were scored.
func (r *Row) SecondsTaken() stats.Summary {
	seconds := stats.Sample{}
	for _, result := range r.Results {
		if _, scored := result.Final[r.Task.Metric]; scored {
			seconds[result.Key.Seed] = result.Seconds
		}
	}
	return seconds.Summary()
}

// Reached counts the seeds that arrived at the task's target.
func (r *Row) Reached() int { return len(r.Sample(metric.StepsToTarget).Finite()) }

// DifferenceFrom is the row's score less that of base, paired by seed. Two rows that both failed have none.
func (r *Row) DifferenceFrom(base *Row) stats.Summary {
	measure := r.Task.Metric
	if r.Failed(measure) && base.Failed(measure) {
		return stats.Summary{}
	}
	return WithTuningNoise(base, r, func(base, other *Row) stats.Summary {
		return pairing{task: r.Task, measure: measure}.effect(base.Sample(measure), other.Sample(measure))
	})
}

// TimeAgainst compares the row's time per step with that of base, if both have one.
func (r *Row) TimeAgainst(base *Row) (shift stats.Shift, ok bool) {
	from, to := base.Sample(metric.TimePerStep).Finite(), r.Sample(metric.TimePerStep).Finite()
	if len(from) == 0 || len(to) == 0 {
		return shift, false
	}
	return stats.Unpaired(from, to), true
}

// Value reads a metric off one of the task's trials, unless the trial did not measure it.
func (t *Task) Value(result *store.Result, measure metric.Metric) (value float64, ok bool) {
	if result.Status != store.OK {
		return Direction(measure).Worst(), true
	}
	if name, isCurve := measure.Curve(); isCurve {
		values := result.Curves[name].Values
		if len(values) == 0 {
			return 0, false
		}
		return values[len(values)-1], true
	}
	if name, isProbe := measure.Probe(); isProbe && result.Probe != nil {
		value, ok = result.Probe.Figures[name]
		return value, ok
	}
	switch measure {
	case metric.TimePerStep:
		return result.TimePerStep(), result.Steps > 0
	case metric.Memory:
		return float64(result.Memory.Kept + result.Memory.Scratch), !result.Memory.Uncounted
	case metric.StepsToTarget, metric.GradientsToTarget, metric.SecondsToTarget:
		return t.costToTarget(result, measure)
	}
	return result.Score(measure)
}
