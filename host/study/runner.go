package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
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

// startTuning begins every row's searches, and returns the function that frees them.
func (s *Study) startTuning() (stop func()) {
	for _, c := range s.cells() {
		c.startTuning(s.studies)
	}
	return func() {
		for _, c := range s.cells() {
			c.stopTuning()
		}
	}
}

// tune runs a round of every row at once, so that a cluster gets all the work that there is.
func (r *runner) tune(ctx context.Context) error {
	defer r.startTuning()()
	for {
		var orders [][]order
		for _, c := range r.cells() {
			round, err := c.nextRound()
			if err != nil {
				return err
			}
			if len(round) > 0 {
				orders = append(orders, round)
			}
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
	var orders [][]order
	for _, c := range r.cells() {
		orders = append(orders, c.finalOrders(r.seeds))
	}
	return r.runOrders(ctx, store.Final, orders)
}

// runOrders fills each cell's orders, and runs those whose results are not in the folder.
func (r *runner) runOrders(ctx context.Context, phase store.Phase, orders [][]order) error {
	jobs, byWork := distinctJobs(inTurns(orders))
	if len(jobs) == 0 {
		return nil
	}
	fill := func(job *Job, outcome Outcome) {
		for _, o := range byWork[job.Work] {
			if phase != Checking {
				o.cell.row.NotApplicable = cmp.Or(o.cell.row.NotApplicable, outcome.NotApplicable)
			}
			if outcome.Result != nil {
				o.entry.ID, o.entry.Result, o.cell.overhead = outcome.Result.Key.ID(), outcome.Result, outcome.overhead
			}
		}
	}
	stored, err := r.storedResults(r.observer.Warn)
	if err != nil {
		return err
	}
	var missing []*Job
	for _, job := range jobs {
		if result := stored(job); result != nil {
			fill(job, Outcome{Result: result})
		} else {
			missing = append(missing, job)
		}
	}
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
		fill(job, outcome)
		r.tellTimeLeft(outcome)
		r.observer.Done(job, outcome)
	})
	for _, c := range r.cells() {
		c.clearIfNotApplicable()
	}
	return err
}

// inTurns lets the rows of each table take turns, so that a machine whose speed drifts is unfair to none of them.
func inTurns(byCell [][]order) []order {
	type turn struct {
		order
		table, n int
	}
	var turns []turn
	tables := map[*table]int{}
	for _, orders := range byCell {
		for n, o := range orders {
			if _, known := tables[o.cell.table]; !known {
				tables[o.cell.table] = len(tables)
			}
			turns = append(turns, turn{o, tables[o.cell.table], n})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.n, b.n)) })
	orders := make([]order, len(turns))
	for i, t := range turns {
		orders[i] = t.order
	}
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

// storedResults returns a function that finds a job's result in the folder.
func (s *Study) storedResults(warn func(error)) (func(*Job) *store.Result, error) {
	folder := s.options.Folder
	if !s.options.Remote {
		return func(job *Job) *store.Result { return job.Stored(folder, warn) }, nil
	}
	ids, err := folder.IDsByWork()
	return func(job *Job) *store.Result { return job.stored(folder, ids[job.Work], warn) }, err
}

// stored returns the first of these results that settles the job, if any does.
func (j *Job) stored(folder store.Folder, ids []string, warn func(error)) *store.Result {
	for _, id := range ids {
		result, err := folder.ReadResult(id)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			warn(fmt.Errorf("%w; its trial runs again", err))
		case j.Limits.Settles(result):
			return result
		}
	}
	return nil
}
