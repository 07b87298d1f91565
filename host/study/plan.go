package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/study/tune"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// MaxTrials is the most trials that one run may consist of.
const MaxTrials = 200_000

// New plans a study, and loads its data. The caller closes it.
func New(ctx context.Context, s *suite.Suite, options Options) (*Study, error) {
	study, err := Plan(ctx, s, options)
	if err != nil {
		return nil, err
	}
	return study, study.load(ctx)
}

// Plan finds every fault of a suite and its options that can be found without the data. Only New's study can run.
func Plan(ctx context.Context, s *suite.Suite, options Options) (*Study, error) {
	options.Limits.TimeLimit = cmp.Or(options.Limits.TimeLimit, s.TimeLimit.Duration)
	study := &Study{
		suite: s, options: options, tuning: tuningPlan(s, options),
		seeds: cmp.Or(options.Seeds, s.Seeds), studies: cmp.Or(options.Studies, s.Studies),
	}
	if study.tuning.Trials == 0 {
		study.studies = 1
	}
	if study.studies > study.seeds {
		return nil, usage.Errorf("%s: %d studies need as many seeds, one for each winner, and there are %d", s.File, study.studies, study.seeds)
	}

	tasks, err := selectTasks(s, options.Tasks, options.Full)
	if err != nil {
		return nil, err
	}
	for i := range tasks {
		if tasks[i], err = withBatches(tasks[i], options.Batches); err != nil {
			return nil, err
		}
	}
	entrants, err := selectRows(ctx, s, options.Optimizers, options.Catalog)
	if err != nil {
		return nil, err
	}
	if err := study.checkSize(tasks, entrants); err != nil {
		return nil, fmt.Errorf("%s: %w", s.File, err)
	}

	p := planner{Study: study, found: map[string]*task.Task{}}
	for _, entry := range tasks {
		if err := p.planTask(ctx, entry, entering(entry, entrants)); err != nil {
			return nil, fmt.Errorf("%s: task %s: %w", s.File, entry.Name, err)
		}
	}
	return study, nil
}

func tuningPlan(s *suite.Suite, options Options) tune.Plan {
	trials := s.Trials
	if options.Full {
		trials = s.FullTrials
	}
	return tune.Plan{
		Tuner: cmp.Or(options.Tuner, s.Tuner), Seed: *cmp.Or(options.TuningSeed, &s.TuningSeed),
		Trials: *cmp.Or(options.Trials, &trials), Share: s.TuningShare,
		Final: store.Length{Seconds: 1}, // until a task gives its own
	}
}

func (s *Study) points() int {
	if s.options.Full {
		return s.suite.FullPoints
	}
	return s.suite.Points
}

func (s *Study) checkSize(tasks []suite.Task, entrants []entrant) error {
	rows := 0
	for _, t := range tasks {
		rows += len(series(t)) * len(entering(t, entrants))
	}
	if rows == 0 {
		return usage.Errorf("nothing to run: no chosen optimizer takes part in a chosen task")
	}
	deepest := s.tuning
	for _, e := range entrants {
		deepest.Trials = max(deepest.Trials, e.Trials(s.tuning.Trials))
	}
	trials := s.studies * deepest.MostTrials()
	if total := rows * (trials + s.seeds); total > MaxTrials {
		return usage.Errorf("%d rows of up to %d tuning trials and %d seeds make %d trials; the limit for one run is %d",
			rows, trials, s.seeds, total, MaxTrials)
	}
	return nil
}

// planner turns a suite's entries into a study's tables.
type planner struct {
	*Study
	// found holds the tasks that have been read, by their source.
	found map[string]*task.Task
}

func (p *planner) planTask(ctx context.Context, entry suite.Task, entrants []*entrant) (err error) {
	if len(entrants) == 0 {
		return nil
	}
	if p.found[entry.Source] == nil {
		if p.found[entry.Source], err = task.Find(entry.Source); err != nil {
			return err
		}
	}
	found, err := p.found[entry.Source].With(entry.Overrides())
	if err != nil {
		return err
	}
	var otherPrecision string
	if given := p.options.Precision; given != "" && given != found.Precision.String() {
		entry.Precision, otherPrecision = given, given
		if found, err = found.With(task.Overrides{Precision: given}); err != nil {
			return err
		}
	}
	shared := recipe.Merge(found.Recipe, p.suite.Recipe, entry.Recipe)
	err = cmp.Or(
		trial.CheckRecipe(ctx, shared, p.options.Catalog),
		checkHeldOut(entry.Metric, p.tuning.Trials > 0, found.HasValidation(), found.HasTest()),
		p.checkShipped(ctx, found, entrants),
	)
	if err != nil {
		return err
	}
	if p.tuning.Trials == 0 {
		shared.Search = nil
	}
	for _, place := range series(entry) {
		t := &table{index: len(p.tables), entry: entry, variant: found, shared: shared, Task: store.Task{
			Name: tableName(entry, place), Summary: found.Summary, Listed: slices.Contains(p.suite.TaskNames(), entry.Name),
			Metric: entry.Metric, Target: entry.Target, Sweep: place, Recipe: shared.Lines(), OtherPrecision: otherPrecision,
		}}
		for _, e := range entrants {
			c := &cell{table: t, trials: e.Trials(p.tuning.Trials), untimedThreads: p.options.UntimedThreads}
			if err := p.planRow(ctx, e, c); err != nil {
				return fmt.Errorf("row %s: %w", e.name, err)
			}
			t.cells = append(t.cells, c)
		}
		if err := p.checkSweep(t); err != nil {
			return fmt.Errorf("sweep: %w", err)
		}
		if otherPrecision != "" {
			t.Summary = strings.TrimPrefix(t.Summary+", with --precision "+otherPrecision, ", ")
		}
		t.OtherBatch = p.changesBatch(entry, t.cells[0].variant.Batch)
		p.tables = append(p.tables, t)
	}
	return nil
}

// changesBatch reports whether --batch has given a table a size that the suite does not.
func (p *planner) changesBatch(entry suite.Task, size int) bool {
	i := slices.Index(p.suite.TaskNames(), entry.Name)
	if i < 0 || len(p.options.Batches) == 0 {
		return false
	}
	own := p.suite.Tasks[i]
	return size != cmp.Or(own.Batch, p.found[entry.Source].Batch) && !slices.Contains(own.Batches, size)
}

// checkSweep refuses a sweep of a hyperparameter that none of the suite's rows has. With --opt, those chosen may all lack it.
func (p *planner) checkSweep(t *table) error {
	if len(t.entry.Sweep) == 0 || len(p.options.Optimizers) > 0 {
		return nil
	}
	var known []string
	for _, c := range t.cells {
		known = append(known, c.template.trial.Optimizer.Keys()...)
	}
	slices.Sort(known)
	return usage.Among("hyperparameter", slices.Compact(known), t.Sweep.Setting)
}

func (p *planner) checkShipped(ctx context.Context, found *task.Task, entrants []*entrant) error {
	var running []string
	for _, e := range entrants {
		running = append(running, e.Parsed.Name)
	}
	warnings, err := trial.CheckShipped(ctx, found, p.options.Catalog, running...)
	p.notes = append(p.notes, warnings...)
	return err
}

// planRow settles what a row's jobs have in common, what it searches, and the settings to use if it has no winner.
func (p *planner) planRow(ctx context.Context, e *entrant, c *cell) error {
	entry, found := c.table.entry, p.found[c.table.entry.Source]
	optimizer, err := p.options.Catalog.Find(ctx, e.Parsed.Name)
	if err != nil {
		return err
	}
	variant := Variant{Source: found.Origin, Overrides: entry.Overrides()}
	variant.Overrides.Precision = cmp.Or(e.Precision, entry.Precision)
	swept := map[string]string{}
	switch place := c.table.Sweep; {
	case place == nil:
	case place.Setting == "":
		variant.Overrides.Batch, _ = strconv.Atoi(place.Value) // it was written from a number
	case slices.Contains(optimizer.Keys(), place.Setting):
		swept[place.Setting] = place.Value
	}
	if c.variant, err = found.With(variant.Overrides); err != nil {
		return err
	}
	c.template = Job{
		Task: c.table.Name, Row: e.name, Variant: variant, Optimizer: e.Parsed.Name, Probe: p.suite.Probe,
		Plan:   trial.Plan{Points: p.points(), Threads: p.options.Threads, Watch: *cmp.Or(p.options.Watch, &p.suite.Watch)},
		Limits: p.options.Limits,
		trial:  trial.Trial{Optimizer: optimizer, Limits: p.options.Limits},
	}
	c.row = store.Row{
		Label: e.name, Optimizer: optimizer.Name, Given: e.givenText(), Listed: e.listed, Precision: e.Precision, Rerun: e.Rerun,
		Terms: p.suite.Terms(entry.Name, e.Label),
	}
	return p.planSettings(e, c, swept)
}

// planSettings lays the row's own settings and ranges over the recipe. Only an untuned run has the task's shipped settings below both.
func (p *planner) planSettings(e *entrant, c *cell, swept map[string]string) (err error) {
	optimizer := c.template.trial.Optimizer
	own := recipe.Merge(c.table.entry.Own(e.Row), recipe.Recipe{Fixed: e.given})
	for name := range swept {
		if value, set := own.Fixed[name]; set {
			return usage.Errorf("%s is swept, and is also set to %s; leave one of the two out", name, value)
		}
	}
	var shipped, shared recipe.Recipe
	if p.tuning.Trials == 0 && !p.options.NoShipped {
		shipped.Fixed = c.variant.Shipped(optimizer.Name)
	}
	shared, c.row.Lacks = c.table.shared.For(optimizer.Keys())
	terms := recipe.Merge(shared, own, recipe.Recipe{Fixed: swept})

	c.start = spec.Spec{Settings: shipped.Fixed}.With(shared.Fixed).With(terms.Fixed)
	if c.row.Settings, err = optimizer.Resolve(c.start.Settings); err != nil {
		return err
	}
	if c.space, err = tune.NewSpace(optimizer, e.Tune, terms.Search, terms.Fixed); err != nil {
		return err
	}
	samples := p.tuning.Sample(c.space)
	c.row.Untuned = len(samples)+len(shipped.Fixed)+len(own.Fixed)+len(swept) == 0
	for _, sample := range samples {
		if _, err := c.settingsOf(sample); err != nil {
			return err
		}
	}
	return nil
}

// checkScores follows the loading of the data, which is when a function's splits are known, and whether there are classes.
func checkScores(problem *task.Problem, measure metric.Metric, tuned bool) error {
	if measure.IsOwn() && (!problem.OnDemand() || !slices.Contains(problem.Module.Scores, measure.ScoreName())) {
		return usage.Errorf("the metric is %s, but the task has no loss function that returns %q", measure, measure.ScoreName())
	}
	if !measure.IsOwn() && measure.IsAccuracy() && !problem.HasAccuracy() {
		return usage.Errorf("the metric is %s, but only a task with class labels, and an output for each class, has an accuracy", measure)
	}
	return checkHeldOut(measure, tuned, problem.Validation != nil, problem.Test != nil)
}

// checkHeldOut makes sure that a task can give the metric, and can choose a winner without its test data.
func checkHeldOut(measure metric.Metric, tuned, hasValidation, hasTest bool) error {
	has := map[metric.Split]bool{metric.Train: true, metric.Validation: hasValidation, metric.Test: hasTest}
	switch {
	case !has[measure.Split()]:
		return usage.Errorf("the metric is %s, but the task holds out no such rows; set %q in its [data] table", measure, measure.Split())
	case tuned && !has[measure.TunedOn().Split()]:
		return usage.Errorf("winners are never chosen on test data, and the task has no other; set \"validation\" in its [data] table, or trials = 0 in the suite")
	}
	return nil
}
