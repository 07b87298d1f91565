package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study/tune"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/spec"
)

// FirstSeed is that of a row's first final trial. The others follow it.
const FirstSeed = 1

// cell is one row on one task.
type cell struct {
	table *table
	// row is its record, but for what the searches hold, and with the settings to use if they find no winner.
	row store.Row
	// template is what all its jobs have in common, and variant the task that they train.
	template Job
	variant  *task.Task
	// start holds the settings that tuning begins from.
	start spec.Spec
	space tune.Space
	// trials is its tuning budget, if it has anything to tune.
	trials int
	// plan has no Trials unless the row is tuned. It then gets a search for each study.
	plan     tune.Plan
	searches []*tune.Search
	// original is the cell whose searches this one's build on, or nil. Tuning is true until its own have ended.
	original *cell
	tuning   bool
	// rounds are the tuning orders that the runner has not yet taken, and finals those that follow the tuning.
	rounds, finals []order
	untimedThreads int
	// overhead is that of its latest trial.
	overhead float64
}

// order is a job, and the entry that its outcome fills.
type order struct {
	cell  *cell
	job   *Job
	entry *store.Trial
	turn  int // among its cell's orders
}

func (o order) fill(result *store.Result) { o.entry.ID, o.entry.Result = result.Key.ID(), result }

// startTuning begins the row's searches. Those of a rerun build on the searches of the row that it repeats.
func (c *cell) startTuning(studies int) {
	if c.tuning = c.plan.Trials > 0; !c.tuning {
		return
	}
	for _, other := range c.table.cells {
		if c.row.Repeats(&other.row) && other.tuning {
			c.original = other
		}
	}
	for study := range studies {
		var earlier *tune.Search
		if c.original != nil {
			earlier = c.original.searches[study]
		}
		c.searches = append(c.searches, c.plan.Study(study).Start(c.space, earlier))
	}
}

func (c *cell) stopTuning() {
	for _, search := range c.searches {
		search.Stop()
	}
	c.tuning = false
}

// advance takes the row as far as stored results go: to a round of tuning that lacks some, or else to its final trials.
// A rerun waits while its original is being tuned.
func (c *cell) advance(stored lookup, seeds int) error {
	for c.tuning && (c.original == nil || !c.original.tuning) && stored.fill(c.rounds) == nil {
		if err := c.orderRound(); err != nil {
			return err
		}
	}
	if !c.tuning && c.finals == nil && c.row.NotApplicable == "" {
		c.orderFinals(seeds)
		stored.fill(c.finals)
	}
	return nil
}

// orderRound orders the next trials of each search, or ends the tuning if there are none.
func (c *cell) orderRound() error {
	c.tuning = false
	for _, search := range c.searches {
		if round, more := search.Next(); more {
			orders, err := c.tuningOrders(search.Trials[round.First:], round.Each)
			if err != nil {
				return err
			}
			c.rounds, c.tuning = append(c.rounds, orders...), true
		}
	}
	return nil
}

// record is the row as it stands.
func (c *cell) record() store.Row {
	row := c.row
	if tune.Record(&row, c.searches); row.Winner != nil {
		row.Settings = row.Tuning[*row.Winner].Result.Key.Settings
	}
	return row
}

func (c *cell) tuningOrders(entries []store.Trial, length store.Length) ([]order, error) {
	orders := make([]order, len(entries))
	for i := range entries {
		settings, err := c.settingsOf(entries[i])
		if err != nil {
			return nil, fmt.Errorf("task %s: row %s: %w", c.table.Name, c.row.Label, err)
		}
		orders[i] = c.order(&entries[i], c.planOf(store.Tuning, settings), length)
	}
	return orders, nil
}

// planOf has a tuning trial score only what chooses the winner, and only at its end.
func (c *cell) planOf(phase store.Phase, settings map[string]string) trial.Plan {
	plan := c.template.Plan
	plan.Phase, plan.Settings, plan.Tracked = phase, settings, c.table.Metric.Split()
	if phase == store.Tuning {
		plan.Points, plan.Tracked, plan.Watch = 1, c.table.Metric.TunedOn().Split(), false
	}
	return plan
}

func (c *cell) settingsOf(entry store.Trial) (map[string]string, error) {
	settings, err := c.template.trial.Optimizer.Resolve(c.start.With(entry.Settings()).Settings)
	if err != nil {
		return nil, fmt.Errorf("in the search space: %w", err)
	}
	return settings, nil
}

// orderFinals orders a trial from each final seed. The studies' winners take turns.
func (c *cell) orderFinals(seeds int) {
	c.row.Final = make([]store.Trial, seeds)
	for n := range seeds {
		study := n % max(len(c.searches), 1)
		c.row.Final[n] = store.Trial{Seed: FirstSeed + uint64(n), Study: study}
		c.finals = append(c.finals, c.order(&c.row.Final[n], c.planOf(store.Final, c.settingsAfter(study)), c.final()))
	}
}

func (c *cell) settingsAfter(study int) map[string]string {
	if len(c.searches) == 0 || c.searches[study].Winner == nil {
		return c.row.Settings
	}
	search := c.searches[study]
	return search.Trials[*search.Winner].Result.Key.Settings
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
	if job.Plan = plan; job.untimed() {
		plan.Threads = cmp.Or(c.untimedThreads, plan.Threads)
	}
	job.Plan, job.trial.Plan, job.seconds = plan, plan, c.timePerStep()*float64(plan.Steps)
	key := job.trial.Key()
	job.Work, entry.ID = key.Work(), key.ID()
	return order{cell: c, job: &job, entry: entry}
}

// timePerStep is as the row's latest sound trial had it, or 0.
func (c *cell) timePerStep() float64 {
	lists := [][]store.Trial{c.row.Final}
	for _, search := range c.searches {
		lists = append(lists, search.Trials)
	}
	for _, trials := range lists {
		for _, t := range slices.Backward(trials) {
			if t.Result != nil && t.Result.Status == store.OK {
				return t.Result.TimePerStep()
			}
		}
	}
	if c.original != nil {
		return c.original.timePerStep()
	}
	return 0
}

// clearIfNotApplicable takes away the trials of a row whose optimizer has refused the task.
func (c *cell) clearIfNotApplicable() {
	if c.row.NotApplicable != "" {
		c.stopTuning()
		c.searches, c.finals, c.row.Budget, c.row.Idle, c.row.Final = nil, nil, store.Length{}, nil, nil
	}
}
