package study

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study/tune"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/usage"
)

// table is a suite's task, at one value of its sweep or its batch sizes if it has any.
type table struct {
	// Task is its record, but for the rows and the baseline.
	store.Task
	index int // among the study's tables
	entry suite.Task
	// variant is the suite's of the task, before any row's precision or a series' batch size. Steps are counted at its batch size.
	variant *task.Task
	// shared is what every row is given.
	shared     recipe.Recipe
	timeBudget time.Duration
	cells      []*cell
}

// record is the table as it stands.
func (t *table) record() store.Task {
	record := t.Task
	for _, c := range t.cells {
		record.Rows = append(record.Rows, c.record())
	}
	record.Baseline = baseline(record.Rows, t.entry.Baseline)
	return record
}

// problem is the first row's. The others differ from it at most in precision.
func (t *table) problem() *task.Problem { return t.cells[0].template.trial.Problem }

// fingerprint is the Key.Problem of a row in that precision, or in the table's own if it is empty.
func (t *table) fingerprint(precision string) string {
	parsed, err := model.ParsePrecision(precision)
	if err != nil {
		parsed = t.variant.Precision
	}
	return t.problem().FingerprintAt(parsed)
}

// withBatches applies --batch. One size replaces the task's, and several make a series.
func withBatches(entry suite.Task, batches []int) (suite.Task, error) {
	switch {
	case len(batches) == 0:
	case len(batches) == 1 && entry.Batches == nil:
		entry.Batch = batches[0]
	case len(entry.Sweep) > 0:
		return entry, usage.Errorf("task %s has a sweep, so --batch can give it only one size", entry.Name)
	default:
		entry.Batches = batches
	}
	return entry, nil
}

// series gives a place for each of the tables of a suite's task, which is nil for the only one.
func series(entry suite.Task) []*store.Sweep {
	var places []*store.Sweep
	for _, batch := range entry.Batches {
		places = append(places, &store.Sweep{Of: entry.Name, Value: strconv.Itoa(batch)})
	}
	for setting, values := range entry.Sweep {
		for _, value := range values.Texts() {
			places = append(places, &store.Sweep{Of: entry.Name, Setting: setting, Value: value})
		}
	}
	if places == nil {
		return []*store.Sweep{nil}
	}
	return places
}

func tableName(entry suite.Task, place *store.Sweep) string {
	if place == nil {
		return entry.Name
	}
	return fmt.Sprintf("%s %s=%s", entry.Name, cmp.Or(place.Setting, "batch"), place.Value)
}

// load reads the data, which the lengths of trials depend on, and starts each row's tuning.
func (s *Study) load(ctx context.Context) error {
	if err := s.startEngines(ctx); err != nil {
		return err
	}
	problems := problems{}
	for _, t := range s.tables {
		err := t.load(ctx, s.options, problems)
		if err != nil && len(s.tables) > len(series(t.entry)) {
			err = fmt.Errorf("%w\nTo go on without this task, name the others with %s", err, s.options.TaskFlag)
		}
		if err == nil {
			err = cmp.Or(checkScores(t.problem(), t.Metric, s.tuning.Trials > 0), t.setLengths(s.options))
		}
		if err != nil {
			return fmt.Errorf("task %s: %w", t.Name, err)
		}
		t.Problem = t.fingerprint("")
		if limit := s.options.Limits.TimeLimit; limit > 0 && limit <= t.timeBudget {
			s.notes = append(s.notes, fmt.Errorf("%s: the time limit of %v ends trials as timeouts before their time budget of %v is spent",
				t.Name, limit, t.timeBudget))
		}
		if size := t.cells[0].variant.Batch; t.Sweep != nil && t.Sweep.Setting == "" && size > t.Batch {
			s.notes = append(s.notes, fmt.Errorf("%s: the training set has only %d rows, and that is the batch's real size", t.Name, t.Batch))
		}
		s.notes = append(s.notes, t.planTuning(s.tuning)...)
	}
	for _, c := range s.cells() {
		c.startTuning(s.studies)
	}
	return nil
}

// startEngines comes before any data is read, so that a missing device is named at once.
func (s *Study) startEngines(ctx context.Context) error {
	for _, t := range s.tables {
		for _, c := range t.cells {
			provider, err := s.options.Engines(ctx, c.variant)
			if err != nil {
				return err
			}
			c.template.Engine, c.template.trial.Engine = provider.Describe().Choice, provider
		}
	}
	return nil
}

func (t *table) load(ctx context.Context, options Options, problems problems) error {
	for _, c := range t.cells {
		job := &c.template
		problem, err := problems.of(ctx, c, options.Data)
		if err == nil && job.Probe != nil {
			job.trial.Probe, err = trial.NewProbe(ctx, *job.Probe, problem, options.Catalog)
		}
		if err != nil {
			return err
		}
		job.trial.Problem, job.Likeness = problem, problem.Likeness
	}
	return nil
}

// problems lets the cells that train on the same data share it.
type problems map[string]*task.Problem

func (p problems) of(ctx context.Context, c *cell, source data.Source) (*task.Problem, error) {
	variant, err := json.Marshal(c.template.Variant)
	if err != nil {
		return nil, err
	}
	problem := p[string(variant)]
	for _, other := range p {
		if problem == nil {
			problem = c.variant.Beside(other)
		}
	}
	if problem == nil {
		if problem, err = c.template.trial.Engine.Load(ctx, c.variant, source); err != nil {
			return nil, err
		}
	}
	p[string(variant)] = problem
	return problem, nil
}

// planTuning gives every row that has something to tune its budget, in its own final trials. It warns of grids that this can't cover.
func (t *table) planTuning(plan tune.Plan) (notes []error) {
	if plan.Trials == 0 {
		return nil
	}
	plan.Metric, plan.Final, plan.MinSteps = t.Metric.TunedOn(), t.final(), t.entry.MinTuningSteps
	t.TuningSteps = plan.Short().Steps
	for _, c := range t.cells {
		if len(c.space) == 0 {
			continue
		}
		plan.Final, plan.Trials = c.final(), c.trials
		c.plan, c.row.Budget = plan, plan.Budget()
		if size := c.space.GridSize(); plan.Tuner == suite.Halton && size > float64(plan.Trials) {
			notes = append(notes, fmt.Errorf("%s, %s: the grid has %.0f points, and the budget explores %d; raise trials to try them all",
				t.Name, c.row.Label, size, plan.Trials))
		}
	}
	return notes
}
