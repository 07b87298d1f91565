// Package suite reads suite files: which optimizers meet on which tasks, with
// what tuning budget, and which claims the results are to test.
package suite

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/suite/probe"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/tomlfile"
	"github.com/optzoo/optzoo/internal/usage"
	"github.com/optzoo/optzoo/suites"
)

// Suite is a checked suite file, with its defaults filled in.
type Suite struct {
	// File names the suite's file in messages.
	File string `toml:"-"`

	Name    string `toml:"name"`
	Summary string `toml:"summary"`
	// Metric and Baseline hold for each task that doesn't name its own.
	Metric   metric.Metric `toml:"metric"`
	Baseline string        `toml:"baseline"`

	Seeds int `toml:"seeds"`
	// Tuner spends each row's budget, and TuningSeed draws its points and its trials' seeds.
	Tuner      Tuner `toml:"tuner"`
	TuningSeed int   `toml:"tuning_seed"`
	// Studies is how many times each row is tuned. The final seeds are shared out among the winners.
	Studies int `toml:"studies"`
	// The budget of each is Trials, or under --full FullTrials, times TuningShare of a final trial.
	Trials      int     `toml:"trials"`
	FullTrials  int     `toml:"full_trials"`
	TuningShare float64 `toml:"tuning_share"`
	// Points, or under --full FullPoints, is the number of evaluations along a final trial.
	Points     int      `toml:"points"`
	FullPoints int      `toml:"full_points"`
	TimeLimit  Duration `toml:"time_limit"`
	// TimeBudget is the length of a final trial on its clock, in each task that has none of its own.
	TimeBudget Duration `toml:"time_budget"`
	// Watch has the final trials' gradients, updates and sharpness measured at each evaluation.
	Watch bool `toml:"watch"`
	// EveryOptimizer adds a row for each known optimizer that Rows leaves out.
	EveryOptimizer bool `toml:"every_optimizer"`

	// Recipe is for every row. It goes over the recipe of each task's file.
	Recipe recipe.Recipe `toml:"recipe"`

	// Probe makes each trial a picture of what its steps do to a fitted curve.
	Probe *probe.Spec `toml:"probe"`

	Tasks     []Task      `toml:"task"`
	Rows      []Row       `toml:"optimizer"`
	Claims    []Claim     `toml:"claim"`
	Published []Published `toml:"published"`
}

// Tuner names a way to spend a tuning budget.
type Tuner string

// The tuners.
const (
	// Halton tries points that are spread evenly over the space, at one length and from one seed.
	Halton Tuner = "halton"
	// Refine models the score, and lets the model choose each trial, from short ones up to full length.
	Refine Tuner = "refine"
)

// Tuners lists the tuners' names.
func Tuners() []string { return usage.Texts([]Tuner{Halton, Refine}) }

// Check refuses an unknown tuner.
func (t Tuner) Check() error { return usage.Among("tuner", Tuners(), string(t)) }

// Task is a suite's use of a task.
type Task struct {
	// Source is a built-in task's name, or a task file's path.
	Source string `toml:"task"`
	// Name is what the suite calls it: by default the source, less any folder and extension.
	Name string `toml:"name"`
	// Only keeps the task to one size of run.
	Only Size `toml:"only"`
	// These replace the task's own, where they are not zero.
	Steps     int      `toml:"steps"`
	FullSteps int      `toml:"full_steps"`
	Batch     int      `toml:"batch"`
	Layers    []string `toml:"layers"`
	Precision string   `toml:"precision"`
	// Epochs stands in for Steps, as passes over the training set.
	Epochs int `toml:"epochs"`
	// TimeBudget gives the length on the clock. The steps or epochs given here are then a cap.
	TimeBudget Duration `toml:"time_budget"`
	// MinTuningSteps lengthens Refine's short trials, on a task whose first steps say little of its last.
	MinTuningSteps int `toml:"min_tuning_steps"`
	// Perturb replaces the task's own, unless it is nil.
	Perturb *float64 `toml:"perturb"`

	// Sweep, with its one hyperparameter, or else Batches makes a table for each of its values.
	Sweep   map[string]recipe.Values `toml:"sweep"`
	Batches []int                    `toml:"batches"`

	Metric   metric.Metric `toml:"metric"`
	Target   *float64      `toml:"target"`
	Baseline string        `toml:"baseline"`
	// Recipe goes over the suite's.
	Recipe recipe.Recipe `toml:"recipe"`
	// Settings and Search add to those of a row, by its label, on this task alone.
	Settings map[string]recipe.Settings         `toml:"settings"`
	Search   map[string]map[string]recipe.Range `toml:"search"`
}

// Overrides are the changes that the suite makes to the task.
func (t Task) Overrides() task.Overrides {
	return task.Overrides{Name: t.Name, Precision: t.Precision, Batch: t.Batch, Layers: t.Layers, Perturb: t.Perturb}
}

// Size is that of a run: the default, or --full.
type Size string

// The sizes.
const (
	Default Size = "default"
	Full    Size = "full"
)

// TasksOfRun lists the tasks of a run with --full, or of one without.
func (s *Suite) TasksOfRun(full bool) []Task {
	return slices.DeleteFunc(slices.Clone(s.Tasks), func(t Task) bool { return t.Only != "" && (t.Only == Full) != full })
}

// Row is an optimizer as a suite enters it.
type Row struct {
	// Spec names the optimizer. The settings that it gives are not tuned.
	Spec  string `toml:"spec"`
	Label string `toml:"label"`
	// Tasks keeps the row to some of the suite's tasks.
	Tasks     []string `toml:"tasks"`
	Precision string   `toml:"precision"`
	// Tune keeps the search to these of the dimensions that the optimizer declares.
	Tune []string `toml:"tune"`
	// Search adds dimensions, or replaces their ranges.
	Search map[string]recipe.Range `toml:"search"`
	// Lengths has a baseline run again at these multiples of each task's length, to measure speed-ups against.
	Lengths []float64 `toml:"lengths"`
	// LengthTrials, unless it is nil, replaces a tuned run's trials at those lengths.
	LengthTrials *int `toml:"length_trials"`

	// Parsed is Spec, read.
	Parsed spec.Spec `toml:"-"`
	// Rerun is set in the rows that Lengths adds, which follow all others.
	Rerun *Rerun `toml:"-"`
}

// Runs reports whether the row takes part in the named task.
func (r Row) Runs(task string) bool { return len(r.Tasks) == 0 || slices.Contains(r.Tasks, task) }

// Duration is a length of time, written as "90s" or "1h30m".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil || d.Duration < 0 {
		return fmt.Errorf("%q is no length of time; write it as \"90s\" or \"1h30m\"", text)
	}
	return nil
}

// Names lists the built-in suites, sorted.
func Names() []string { return tomlfile.Names(suites.Suites) }

// Find reads a built-in suite or a suite file. Every error is a usage error.
func Find(nameOrPath string) (*Suite, error) {
	if !tomlfile.IsPath(nameOrPath) {
		content, err := fs.ReadFile(suites.Suites, nameOrPath+tomlfile.Extension)
		if err != nil {
			return nil, usage.Unknown("suite", nameOrPath, Names())
		}
		return Parse(nameOrPath+tomlfile.Extension, content)
	}
	content, err := tomlfile.Read(nameOrPath)
	if err != nil {
		return nil, err
	}
	return Parse(nameOrPath, content)
}

// Parse reads the content of the suite file at path. Task files are relative to that path.
func Parse(path string, content []byte) (*Suite, error) {
	s := &Suite{File: path, Name: tomlfile.Stem(path), Metric: metric.TrainLoss, Seeds: 6, Tuner: Refine, Studies: 1, Trials: 10, TuningShare: 1, Points: 20}
	if err := tomlfile.Decode(path, content, s); err != nil {
		return nil, err
	}
	if err := s.fillDefaults(); err != nil {
		return nil, usage.Errorf("%s: %w", path, err)
	}
	if err := s.check(); err != nil {
		return nil, usage.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (s *Suite) fillDefaults() error {
	s.FullTrials, s.FullPoints = cmp.Or(s.FullTrials, s.Trials), cmp.Or(s.FullPoints, s.Points)
	for i := range s.Tasks {
		task := &s.Tasks[i]
		task.Name = cmp.Or(task.Name, tomlfile.Stem(task.Source))
		task.Metric = cmp.Or(task.Metric, s.Metric)
		task.Baseline = cmp.Or(task.Baseline, s.Baseline)
		task.TimeBudget = cmp.Or(task.TimeBudget, s.TimeBudget)
		if tomlfile.IsPath(task.Source) && !filepath.IsAbs(task.Source) {
			task.Source = filepath.Join(filepath.Dir(s.File), task.Source)
		}
	}
	for i := range s.Rows {
		row := &s.Rows[i]
		parsed, err := spec.Parse(row.Spec)
		if err != nil {
			return fmt.Errorf("optimizer %d: spec %w", i+1, err)
		}
		row.Parsed = parsed
		row.Label = cmp.Or(row.Label, parsed.Name)
	}
	for i := range s.Claims {
		s.Claims[i].fillDefaults(s)
	}
	return checkEach("optimizer", s.Rows, s.addReruns)
}
