package study

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/store"
)

// runner is a study under way.
type runner struct {
	*Study
	executor  Executor
	observer  Observer
	machine   store.Machine
	started   time.Time
	countdown countdown
	// unsaved counts the files that could not be written, and warned holds the warnings given about the manifest.
	unsaved int
	warned  map[string]bool
	// mistake is the first error in a task's own code.
	mistake error
}

// cells lists the reruns last, as each waits for the row that it repeats.
func (s *Study) cells() (cells []*cell) {
	var reruns []*cell
	for _, t := range s.tables {
		for _, c := range t.cells {
			if c.row.Rerun != nil {
				reruns = append(reruns, c)
			} else {
				cells = append(cells, c)
			}
		}
	}
	return append(cells, reruns...)
}

// tune runs a round of every row at once, so that a cluster gets all the work that there is.
func (r *runner) tune(ctx context.Context) error {
	for {
		if err := r.advance(func(error) {}); err != nil { // runOrders warns of damaged files
			return err
		}
		var orders []order
		for _, c := range r.cells() {
			orders, c.rounds = append(orders, c.rounds...), nil
		}
		if len(orders) == 0 {
			return r.findIdle(ctx)
		}
		if err := r.runOrders(ctx, store.Tuning, orders); err != nil {
			return err
		}
	}
}

func (r *runner) runFinals(ctx context.Context) error {
	var orders []order
	for _, c := range r.cells() {
		orders = append(orders, c.finals...)
	}
	return r.runOrders(ctx, store.Final, orders)
}

// runOrders fills the orders, and runs those whose results are not in the folder.
func (r *runner) runOrders(ctx context.Context, phase store.Phase, orders []order) error {
	if len(orders) == 0 {
		return nil
	}
	stored, err := r.lookup(r.observer.Warn)
	if err != nil {
		return err
	}
	jobs, _ := distinctJobs(orders)
	missing, byWork := distinctJobs(inTurns(stored.fill(orders)))
	// This lets a report show the run so far. The last writing is the one that must not fail.
	if _, err := r.publish(); err != nil {
		r.observer.Warn(err)
	}

	r.observer.Begin(phase, len(jobs), len(jobs)-len(missing))
	if len(missing) == 0 {
		return nil
	}
	err = r.executor.Execute(ctx, missing, func(job *Job, outcome Outcome) {
		if outcome.Unsaved != nil {
			r.unsaved++
			r.observer.Warn(outcome.Unsaved)
		}
		r.mistake = cmp.Or(r.mistake, outcome.Mistake)
		for _, o := range byWork[job.Work] {
			if outcome.Result != nil {
				o.fill(outcome.Result)
				o.cell.overhead = outcome.overhead
			} else if phase != Checking {
				o.cell.row.NotApplicable = outcome.NotApplicable
			}
		}
		r.tellTimeLeft(outcome)
		r.observer.Done(job, outcome)
	})
	for _, c := range r.cells() {
		c.clearIfNotApplicable()
	}
	return err
}

// inTurns lets the rows of each table take turns, so that a machine whose speed drifts is unfair to none of them.
func inTurns(orders []order) []order {
	turns := map[*cell]int{}
	for i, o := range orders {
		orders[i].turn = turns[o.cell]
		turns[o.cell]++
	}
	slices.SortStableFunc(orders, func(a, b order) int { return cmp.Or(a.cell.table.index-b.cell.table.index, a.turn-b.turn) })
	return orders
}

// distinctJobs lists each piece of work once, and by its Work the orders that it fills.
func distinctJobs(orders []order) ([]*Job, map[string][]order) {
	var jobs []*Job
	byWork := map[string][]order{}
	for _, o := range orders {
		if byWork[o.job.Work] == nil {
			jobs = append(jobs, o.job)
		}
		byWork[o.job.Work] = append(byWork[o.job.Work], o)
	}
	return jobs, byWork
}
