package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/hardware"
)

// A row is first timed briefly. The first step often has a factorization that comes again only every 10 or 20 steps,
// so a row that took fewer than timedSteps is timed again, for as long as those need.
const (
	briefTiming, longestTiming = 250 * time.Millisecond, 4 * time.Second
	timedSteps                 = 40
)

// Forecast is what one row of a study has still to run, and how long that should take.
type Forecast struct {
	Task, Row     string
	Tuning, Final Workload
	TimePerStep   float64
	Seconds       float64
	// NotApplicable is the optimizer's reason to refuse the task, and Failure that for which it could not be timed.
	NotApplicable, Failure string
}

// Forecast times each row briefly, as the executor would run it. It leaves out the trials that the folder has, and writes nothing.
func (s *Study) Forecast(ctx context.Context, executor Local) (forecasts []Forecast, err error) {
	for _, note := range s.notes {
		executor.Warn(note)
	}
	s.notes = nil // Run may follow
	if err := s.advance(executor.Warn); err != nil {
		return nil, err
	}
	rehearse := func(job *Job, budget time.Duration) (rehearsal, error) { return job.rehearse(ctx, executor, budget) }
	trials := 0
	for _, c := range s.cells() {
		tuning, final := c.toDo(s.seeds)
		trials += tuning.Trials + final.Trials
	}
	gain := func(job *Job) float64 { return executor.gain(job, trials, hardware.Threads()) }
	for _, t := range s.tables {
		for _, c := range t.cells {
			forecasts = append(forecasts, c.forecast(s.seeds, gain, rehearse))
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
	}
	return forecasts, nil
}

func (c *cell) forecast(seeds int, gain func(*Job) float64, rehearseJob func(*Job, time.Duration) (rehearsal, error)) Forecast {
	f := Forecast{Task: c.table.Name, Row: c.row.Label}
	f.Tuning, f.Final = c.toDo(seeds)
	timedThreads := 0
	for _, phase := range []store.Phase{store.Tuning, store.Final} {
		work := map[store.Phase]Workload{store.Tuning: f.Tuning, store.Final: f.Final}[phase]
		if work.Trials == 0 {
			continue
		}
		job := c.order(new(store.Trial), c.planOf(phase, c.row.Settings), c.final()).job
		rehearse := func(budget time.Duration) (rehearsal, error) { return rehearseJob(job, budget) }
		brief, err := rehearse(briefTiming)
		if err == nil && job.Plan.Threads != timedThreads { // tuning may have fewer threads than the final trials
			f.TimePerStep, err = steadyPace(brief, rehearse)
			timedThreads = job.Plan.Threads
		}
		if unfit, ok := errors.AsType[*plugin.NotApplicable](err); ok {
			return Forecast{Task: f.Task, Row: f.Row, NotApplicable: unfit.Reason}
		}
		if err != nil {
			f.Seconds, f.Failure = 0, err.Error()
			return f
		}
		f.Seconds += c.seconds(work, f.TimePerStep, brief.overhead) / gain(job)
	}
	return f
}

// rehearsal is the timing of a job's first steps.
type rehearsal struct {
	// overhead is the seconds that the whole job would spend off the clock.
	timePerStep, overhead float64
}

// steadyPace is the mean time of a step, over enough of them to include an optimizer's occasional work.
func steadyPace(brief rehearsal, rehearse func(budget time.Duration) (rehearsal, error)) (float64, error) {
	budget := min(time.Duration(timedSteps*brief.timePerStep*float64(time.Second)), longestTiming)
	if budget <= briefTiming || brief.timePerStep >= budget.Seconds() {
		return brief.timePerStep, nil
	}
	longer, err := rehearse(budget)
	return longer.timePerStep, err
}

func (j *Job) rehearse(ctx context.Context, executor Local, budget time.Duration) (r rehearsal, err error) {
	short := j.trial
	short.Spares, short.Warn = executor.Spares, executor.Warn
	short.TimeBudget = min(cmp.Or(short.TimeBudget, budget), budget)
	short.Skipped = func(rest time.Duration) { r.overhead += rest.Seconds() }
	began := time.Now()
	result, err := short.Run(ctx)
	switch {
	case err != nil:
		return r, err
	case result.Steps == 0 && result.Status != store.OK:
		return r, fmt.Errorf("%s: %s", result.Status, result.Cause)
	}
	r.timePerStep = result.TimePerStep()
	r.overhead += max(time.Since(began).Seconds()-result.Seconds, 0)
	return r, nil
}
