package study

import (
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/trial"
)

// Every tuning trial runs from one seed, and the final trials from those after it.
const (
	tuningSeed = 0
	FirstSeed  = 1
)

// cell is one row on one task.
type cell struct {
	// task and row are its entries in the manifest.
	task *store.Task
	row  *store.Row
	// template is what all its jobs have in common.
	template Job
	// candidates holds the resolved settings of each tuning trial.
	candidates []map[string]string
	seeds      int
}

// job makes the job of a phase's nth trial, and enters it in the manifest. It is nil if there is no such trial.
func (c *cell) job(phase store.Phase, n int) (*Job, *store.Trial) {
	job := c.template
	job.Plan.Phase = phase
	var entry *store.Trial
	switch {
	case phase == store.Tuning && n < len(c.row.Tuning):
		entry = &c.row.Tuning[n]
		job.Plan.Settings, job.Plan.Steps, job.Plan.Points = c.candidates[n], c.task.TuningSteps, 1
		job.Plan.Tracked = c.task.Metric.TunedOn().Split()
	case phase == store.Final && n < len(c.row.Final):
		entry = &c.row.Final[n]
		job.Plan.Settings, job.Plan.Steps = c.row.Settings, c.task.Steps
		job.Plan.Tracked = c.task.Metric.Split()
	default:
		return nil, nil
	}
	job.Plan.Seed = entry.Seed

	shared := c.template.trial
	job.trial = &trial.Trial{
		Problem: shared.Problem, Optimizer: shared.Optimizer, Probe: shared.Probe,
		Plan: job.Plan, Limits: job.Limits,
	}
	key := job.trial.Key()
	job.Work, entry.ID = key.Work(), key.ID()
	return &job, entry
}

// chooseWinner settles the settings of the final trials, and lists them.
func (c *cell) chooseWinner() {
	row := c.row
	if row.NotApplicable != "" {
		return
	}
	if best, found := winner(row.Tuning, c.task.Metric.TunedOn()); found {
		row.Winner, row.Settings = &best, c.candidates[best]
		row.Edges = edges(row.Space, row.Tuning, best)
	}
	row.Final = make([]store.Trial, c.seeds)
	for n := range row.Final {
		row.Final[n].Seed = FirstSeed + uint64(n)
	}
}

// winner finds the best trial that ended well. Accuracies tie often, and then the loss on the same data decides.
func winner(trials []store.Trial, metric suite.Metric) (best int, found bool) {
	beats := func(a, b map[suite.Metric]float64) bool {
		if a[metric] == b[metric] {
			return a[metric.Split().Loss()] < b[metric.Split().Loss()]
		}
		return (a[metric] > b[metric]) == metric.HigherIsBetter()
	}
	for i, entry := range trials {
		if entry.Result == nil || entry.Result.Status != store.OK {
			continue
		}
		if !found || beats(entry.Result.Final, trials[best].Result.Final) {
			best, found = i, true
		}
	}
	return best, found
}
