package study

import (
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

// clock is the time that the workload takes on the optimizer's clock.
func (w Workload) clock(timePerStep float64) float64 { return w.Seconds + float64(w.Steps)*timePerStep }

// toDo is what the row has still to run, if the trials that have results are done. The number of tuning trials is a guess.
func (c *cell) toDo(seeds int) (tuning, final Workload) {
	if c.row.NotApplicable != "" {
		return tuning, final
	}
	for _, search := range c.searches {
		if search.Ended() {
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

// countdown guesses how long a run will still take. The ratio of the time that has passed to that on the
// optimizers' clocks takes in all else: evaluations, trials side by side, and a cluster's queue.
type countdown struct {
	began, told time.Time
	clock       float64
}

// tellTimeLeft does so at most once a second, as it looks at every row.
func (r *runner) tellTimeLeft(result *store.Result) {
	if result != nil {
		r.countdown.clock += result.Seconds
	}
	if time.Since(r.countdown.told) < time.Second || r.countdown.clock == 0 {
		return
	}
	r.countdown.told = time.Now()
	left, atLeast := 0.0, false
	for _, c := range r.cells() {
		tuning, final := c.toDo(r.seeds)
		pace := c.timePerStep()
		left += tuning.clock(pace) + final.clock(pace)
		atLeast = atLeast || pace == 0 && tuning.Steps+final.Steps > 0
	}
	r.observer.TimeLeft(time.Duration(left/r.countdown.clock*float64(time.Since(r.countdown.began))), atLeast)
}
