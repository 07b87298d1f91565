package study

import (
	"cmp"
	"fmt"
	"math"

	"github.com/optzoo/optzoo/host/spec"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study/tune"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/trial"
)

// FirstSeed is that of a row's first final trial. The others follow it.
const FirstSeed = 1

// cell is one row on one task.
type cell struct {
	table *table
	// row is its record of what has been tried.
	row store.Row
	// template is what all its jobs have in common, and variant the task that they train.
	template Job
	variant  *task.Task
	// start holds the settings that tuning begins from.
	start spec.Spec
	space tune.Space
	// tuner is nil unless there is tuning still to do.
	tuner          tune.Tuner
	untimedThreads int
}

// order is a job, and the entry that its outcome fills.
type order struct {
	cell  *cell
	job   *Job
	entry *store.Trial
}

// nextRound orders the next tuning trials. After the last, it settles the settings of the final ones.
func (c *cell) nextRound() ([]order, error) {
	if c.tuner == nil {
		return nil, nil
	}
	round, more := c.tuner.Next(&c.row)
	if !more {
		c.tuner = nil
		if winner := c.row.Winner; winner != nil {
			c.row.Settings = c.row.Tuning[*winner].Result.Key.Settings
		}
		return nil, nil
	}
	return c.tuningOrders(c.row.Tuning[round.First:], round.Each)
}

func (c *cell) tuningOrders(entries []store.Trial, length store.Length) ([]order, error) {
	orders := make([]order, len(entries))
	for i := range entries {
		plan := c.template.Plan
		plan.Phase, plan.Points, plan.Tracked = store.Tuning, 1, c.table.entry.Metric.TunedOn().Split()
		var err error
		if plan.Settings, err = c.settingsOf(entries[i]); err != nil {
			return nil, fmt.Errorf("task %s: row %s: %w", c.table.name, c.row.Label, err)
		}
		orders[i] = c.order(&entries[i], plan, length)
	}
	return orders, nil
}

func (c *cell) settingsOf(entry store.Trial) (map[string]string, error) {
	settings, err := c.template.trial.Optimizer.Resolve(c.start.With(tune.Settings(entry)).Settings)
	if err != nil {
		return nil, fmt.Errorf("in the search space: %w", err)
	}
	return settings, nil
}

// finalOrders orders a trial from each final seed.
func (c *cell) finalOrders(seeds int) []order {
	if c.row.NotApplicable != "" {
		return nil
	}
	plan := c.template.Plan
	plan.Phase, plan.Settings, plan.Tracked = store.Final, c.row.Settings, c.table.entry.Metric.Split()
	c.row.Final = make([]store.Trial, seeds)
	orders := make([]order, seeds)
	for n := range orders {
		c.row.Final[n].Seed = FirstSeed + uint64(n)
		orders[n] = c.order(&c.row.Final[n], plan, c.final())
	}
	return orders
}

// final is the length of the row's final trials.
func (c *cell) final() store.Length {
	length, stretch := c.table.final(), c.row.Rerun.Stretch()
	steps := min(math.Ceil(float64(length.Steps)*stretch-1e-9), suite.MaxSteps)
	return store.Length{Steps: int(steps), Seconds: length.Seconds * stretch}
}

func (c *cell) order(entry *store.Trial, plan trial.Plan, length store.Length) order {
	plan.Seed = entry.Seed
	plan.Steps, plan.TimeBudget = c.table.limits(length)
	job := c.template
	shared := job.trial
	if job.Plan = plan; job.untimed() {
		plan.Threads = cmp.Or(c.untimedThreads, plan.Threads)
	}
	job.Plan, job.seconds = plan, c.timePerStep()*float64(plan.Steps)
	job.trial = &trial.Trial{
		Problem: shared.Problem, Engine: shared.Engine, Optimizer: shared.Optimizer, Probe: shared.Probe,
		Plan: plan, Limits: job.Limits,
	}
	key := job.trial.Key()
	job.Work, entry.ID = key.Work(), key.ID()
	return order{c, &job, entry}
}

// timePerStep is as the row's first sound trial had it, or 0.
func (c *cell) timePerStep() float64 {
	for _, t := range c.row.Tuning {
		if t.Result != nil && t.Result.Status == store.OK {
			return t.Result.TimePerStep()
		}
	}
	return 0
}

// clearIfNotApplicable takes away the trials of a row whose optimizer has refused the task.
func (c *cell) clearIfNotApplicable() {
	row := &c.row
	if row.NotApplicable == "" {
		return
	}
	c.tuner = nil
	row.Space, row.Tuning, row.Budget, row.Rounds, row.Finalists = nil, nil, store.Length{}, nil, nil
	row.Winner, row.Edges, row.Idle, row.Final = nil, nil, nil, nil
}
