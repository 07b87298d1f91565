package study

import (
	"cmp"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study/tune"
)

// Workload is some trials, and the sum of their lengths.
type Workload struct {
	Trials int
	store.Length
}

func (w Workload) plus(trials int, each store.Length) Workload {
	return Workload{w.Trials + trials, store.Length{Steps: w.Steps + trials*each.Steps, Seconds: w.Seconds + float64(trials)*each.Seconds}}
}

// seconds is the time that a workload of the row takes, at a pace and with so much off the clock in each trial.
func (c *cell) seconds(w Workload, timePerStep, overhead float64) float64 {
	clock := float64(w.Steps) * timePerStep
	if w.Seconds > 0 {
		steps, budget := c.table.limits(c.final())
		clock = w.Seconds * min(cmp.Or(float64(steps)*timePerStep/budget.Seconds(), 1), 1)
	}
	if limit := c.template.Limits.TimeLimit; limit > 0 {
		clock = min(clock, float64(w.Trials)*limit.Seconds())
	}
	return clock + float64(w.Trials)*overhead
}

// toDo is what the row has still to run, if the trials that have results are done. The number of tuning trials is a guess.
func (c *cell) toDo(seeds int) (tuning, final Workload) {
	if c.row.NotApplicable != "" {
		return tuning, final
	}
	for _, search := range c.searches {
		if search.Ended {
			continue
		}
		done := doneOf(search)
		budget := c.plan.Budget()
		tuning = tuning.plus(1, store.Length{Steps: budget.Steps - done.Steps, Seconds: max(budget.Seconds-done.Seconds, 0)})
		tuning.Trials += max(c.plan.UsualTrials(c.space)-done.Trials-1, 0)
	}
	for _, trial := range c.row.Final {
		if trial.Result != nil {
			seeds--
		}
	}
	return tuning, final.plus(seeds, c.final())
}

func doneOf(search *tune.Search) (done Workload) {
	for _, trial := range search.Trials {
		if trial.Result != nil {
			done = done.plus(1, trial.Result.Key.Length())
		}
	}
	return done
}

// countdown guesses how long a run will still take. The ratio of the time that has passed to
// the trials' own takes in all else: trials side by side, and a cluster's queue.
type countdown struct {
	began, told time.Time
	seconds     float64
}

// tellTimeLeft does so at most once a second, as it looks at every row.
func (r *runner) tellTimeLeft(outcome Outcome) {
	if outcome.Result != nil {
		r.countdown.seconds += outcome.Result.Seconds + outcome.overhead
	}
	if time.Since(r.countdown.told) < time.Second || r.countdown.seconds == 0 {
		return
	}
	r.countdown.told = time.Now()
	left, atLeast := 0.0, false
	for _, c := range r.cells() {
		tuning, final := c.toDo(r.seeds)
		pace := c.timePerStep()
		left += c.seconds(tuning, pace, c.overhead) + c.seconds(final, pace, c.overhead)
		atLeast = atLeast || pace == 0 && tuning.Steps+final.Steps > 0
	}
	r.observer.TimeLeft(time.Duration(left/r.countdown.seconds*float64(time.Since(r.countdown.began))), atLeast)
}
