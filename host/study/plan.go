package study

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/nn"
	"github.com/optzoo/optzoo/host/spec"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/host/usage"
)

// MaxTrials is the most trials that one run may consist of.
const MaxTrials = 200_000

// New plans a study, and loads its data.
func New(ctx context.Context, s *suite.Suite, options Options) (*Study, error) {
	study, err := Plan(ctx, s, options)
	if err != nil {
		return nil, err
	}
	return study, study.load(ctx, options)
}

// Plan finds every fault of a suite and its options that can be found without the data. Only New's study can run.
func Plan(ctx context.Context, s *suite.Suite, options Options) (*Study, error) {
	trials := s.Trials
	if options.Full {
		trials = s.FullTrials
	}
	if options.Trials != nil {
		trials = *options.Trials
	}
	options.Limits.TimeLimit = cmp.Or(options.Limits.TimeLimit, s.TimeLimit.Duration)
	study := &Study{folder: options.Folder, manifest: store.Manifest{
		Suite: s.Name, Summary: s.Summary, Full: options.Full, Command: options.Command,
		Seeds: cmp.Or(options.Seeds, s.Seeds), Trials: trials, Threads: options.Threads,
		Machine: trial.ThisMachine(), Published: s.Published,
	}}

	tasks, err := selectTasks(s, options.Tasks, options.Full)
	if err != nil {
		return nil, err
	}
	entrants, err := selectRows(ctx, s, options.Optimizers, options.Catalog)
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(t suite.Task) bool { return len(entering(t, entrants)) == 0 })
	if err := study.checkSize(tasks, entrants); err != nil {
		return nil, fmt.Errorf("%s: %w", s.File, err)
	}
	study.manifest.Claims, study.notes = selectClaims(s.Claims, entrants)

	p := planner{suite: s, options: options, manifest: &study.manifest}
	study.manifest.Tasks = make([]store.Task, len(tasks))
	for i, entry := range tasks {
		cells, err := p.planTask(ctx, entry, entering(entry, entrants), &study.manifest.Tasks[i])
		if err != nil {
			return nil, fmt.Errorf("%s: task %s: %w", s.File, entry.Name, err)
		}
		study.cells = append(study.cells, cells)
	}
	study.notes = append(study.notes, p.notes...)
	return study, nil
}

func entering(t suite.Task, entrants []entrant) []entrant {
	return slices.DeleteFunc(slices.Clone(entrants), func(e entrant) bool { return !e.Runs(t.Name) })
}

func (s *Study) checkSize(tasks []suite.Task, entrants []entrant) error {
	rows := 0
	for _, t := range tasks {
		rows += len(entering(t, entrants))
	}
	if rows == 0 {
		return usage.Errorf("nothing to run: no chosen optimizer takes part in a chosen task")
	}
	if total := rows * (s.manifest.Trials + s.manifest.Seeds); total > MaxTrials {
		return usage.Errorf("%d rows of %d tuning trials and %d seeds make %d trials; the limit for one run is %d",
			rows, s.manifest.Trials, s.manifest.Seeds, total, MaxTrials)
	}
	return nil
}

// planner turns a suite's entries into a manifest's.
type planner struct {
	suite    *suite.Suite
	options  Options
	manifest *store.Manifest
	notes    []error
}

func (p *planner) planTask(ctx context.Context, entry suite.Task, entrants []entrant, table *store.Task) ([]*cell, error) {
	variant := Variant{
		Source:    entry.Source,
		Overrides: task.Overrides{Name: entry.Name, Precision: entry.Precision, Batch: entry.Batch, Layers: entry.Layers},
	}
	found, err := variant.find()
	if err != nil {
		return nil, err
	}
	variant.Source = found.Origin
	if err := checkMetric(found, entry.Metric, p.manifest.Trials > 0); err != nil {
		return nil, err
	}
	if err := p.checkShipped(ctx, found, entrants); err != nil {
		return nil, err
	}
	steps := cmp.Or(entry.Steps, found.Steps)
	fullSteps := cmp.Or(entry.FullSteps, max(found.FullSteps, steps))
	if p.options.Full {
		steps = fullSteps
	}
	*table = store.Task{
		Name: entry.Name, Summary: found.Summary, Metric: entry.Metric, Target: entry.Target,
		Baseline: entrants[0].name, Steps: cmp.Or(p.options.Steps, steps), FullSteps: fullSteps,
		Rows: make([]store.Row, len(entrants)),
	}
	if p.manifest.Trials > 0 {
		table.TuningSteps = int(math.Ceil(p.suite.TuningShare * float64(table.Steps)))
	}
	if i := slices.IndexFunc(entrants, func(e entrant) bool { return e.Label == entry.Baseline }); i >= 0 {
		table.Baseline = entrants[i].name
	}

	cells := make([]*cell, len(entrants))
	for i, e := range entrants {
		cells[i] = &cell{task: table, row: &table.Rows[i], seeds: p.manifest.Seeds, template: Job{
			Task: entry.Name, Row: e.name, Variant: variant, Optimizer: e.Parsed.Name, Probe: p.suite.Probe,
			Plan: trial.Plan{Points: p.suite.Points, Threads: p.options.Threads}, Limits: p.options.Limits,
		}}
		cells[i].template.Variant.Overrides.Precision = cmp.Or(e.Precision, entry.Precision)
		if err := p.planRow(ctx, entry, e, cells[i]); err != nil {
			return nil, fmt.Errorf("row %s: %w", e.name, err)
		}
	}
	return cells, nil
}

func (p *planner) checkShipped(ctx context.Context, found *task.Task, entrants []entrant) error {
	var running []string
	for _, e := range entrants {
		running = append(running, e.Parsed.Name)
	}
	warnings, err := trial.CheckShipped(ctx, found, p.options.Catalog, running...)
	p.notes = append(p.notes, warnings...)
	return err
}

// planRow resolves the settings of each tuning trial, and those to use if there is no winner.
func (p *planner) planRow(ctx context.Context, entry suite.Task, e entrant, c *cell) error {
	found, err := c.template.Variant.find()
	if err != nil {
		return err
	}
	optimizer, err := p.options.Catalog.Find(ctx, e.Parsed.Name)
	if err != nil {
		return err
	}
	c.template.trial = &trial.Trial{Optimizer: optimizer}
	*c.row = store.Row{Label: e.name, Optimizer: optimizer.Name, Precision: e.Precision}

	onTask, err := spec.Parse("settings:" + entry.Settings[e.Label])
	if err != nil {
		return err
	}
	fixed := e.Parsed.With(onTask.Settings).With(e.given)
	start := trial.Shipped(found, fixed)
	if c.row.Settings, err = optimizer.Resolve(start.Settings); err != nil {
		return err
	}

	ranges := map[string]suite.Range{}
	maps.Copy(ranges, e.Search)
	maps.Copy(ranges, entry.Search[e.Label])
	space, err := searchSpace(optimizer, e.Tune, ranges, fixed.Settings)
	if err != nil || len(space) == 0 || p.manifest.Trials == 0 {
		return err
	}
	for _, d := range space {
		c.row.Space = append(c.row.Space, d.Dimension)
	}
	for _, point := range drawPoints(space, p.manifest.Trials) {
		settings, err := optimizer.Resolve(start.With(asSettings(point)).Settings)
		if err != nil {
			return fmt.Errorf("in the search space: %w", err)
		}
		c.candidates = append(c.candidates, settings)
		c.row.Tuning = append(c.row.Tuning, store.Trial{Seed: tuningSeed, Point: point})
	}
	return nil
}

// load gives each cell its problem. The rows of a task share one, unless they differ in precision.
func (s *Study) load(ctx context.Context, options Options) error {
	for _, row := range s.cells {
		problems := map[string]*task.Problem{}
		for _, c := range row {
			if err := c.load(ctx, options, problems); err != nil {
				if len(s.cells) > 1 {
					err = fmt.Errorf("%w\nTo go on without this task, name the others with --task", err)
				}
				return fmt.Errorf("task %s: %w", c.task.Name, err)
			}
		}
	}
	return nil
}

func (c *cell) load(ctx context.Context, options Options, byPrecision map[string]*task.Problem) error {
	job := &c.template
	precision := job.Variant.Overrides.Precision
	if byPrecision[precision] == nil {
		found, err := job.Variant.find()
		if err != nil {
			return err
		}
		if byPrecision[precision], err = found.Load(ctx, options.Data); err != nil {
			return err
		}
	}
	problem := byPrecision[precision]
	job.trial.Problem = problem
	var err error
	if job.Probe != nil {
		job.trial.Probe, err = trial.NewProbe(ctx, *job.Probe, problem, options.Catalog)
	}
	return err
}

// checkMetric makes sure that the task can give the metric, and can choose a winner without its test data.
func checkMetric(t *task.Task, metric suite.Metric, tuned bool) error {
	has := map[suite.Split]bool{suite.Train: true, suite.Validation: t.HasValidation(), suite.Test: t.HasTest()}
	switch {
	case metric.IsAccuracy() && t.Loss != nn.CrossEntropy:
		return usage.Errorf("the metric is %s, but only a task with the loss cross_entropy has an accuracy", metric)
	case !has[metric.Split()]:
		return usage.Errorf("the metric is %s, but the task holds out no such rows; set %q in its [data] table", metric, metric.Split())
	case tuned && !has[metric.TunedOn().Split()]:
		return usage.Errorf("winners are never chosen on test data, and the task has no other; set \"validation\" in its [data] table")
	}
	return nil
}
