package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/host/suite/probe"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/internal/finite"
	"github.com/optzoo/optzoo/internal/usage"
)

// The limits on what a suite file or a command line may ask for.
const (
	MaxSeeds      = 10_000
	MaxTrials     = 10_000 // tuning trials for one row
	MaxStudies    = 50
	MaxPoints     = 10_000
	MaxSteps      = 1_000_000_000
	MaxTuningSeed = 1_000_000_000
)

// CheckCount refuses a count outside [low, high].
func CheckCount(name string, value, low, high int) error {
	if value < low || value > high {
		return usage.Errorf("%s is %d; it must be from %d to %d", name, value, low, high)
	}
	return nil
}

func (s *Suite) check() error {
	if len(s.Tasks) == 0 {
		return errors.New(`no tasks; add a [[task]] table with task = "NAME"`)
	}
	if len(s.Rows) == 0 && !s.EveryOptimizer {
		return errors.New(`no optimizers; add an [[optimizer]] table with spec = "NAME"`)
	}
	if !(s.TuningShare > 0 && s.TuningShare <= 1) {
		return fmt.Errorf("tuning_share is %v; it must be above 0 and at most 1", s.TuningShare)
	}
	return cmp.Or(
		CheckCount("seeds", s.Seeds, 1, MaxSeeds),
		CheckCount("trials", s.Trials, 0, MaxTrials),
		CheckCount("full_trials", s.FullTrials, 0, MaxTrials),
		CheckCount("studies", s.Studies, 1, MaxStudies),
		CheckCount("points", s.Points, 1, MaxPoints),
		CheckCount("full_points", s.FullPoints, 1, MaxPoints),
		CheckCount("tuning_seed", s.TuningSeed, 0, MaxTuningSeed),
		s.Tuner.Check(),
		s.Metric.Check(metric.Score),
		s.Recipe.Check(),
		s.checkProbe(),
		checkEach("task", s.Tasks, s.checkTask),
		checkEach("optimizer", s.Rows, s.checkRow),
		checkEach("claim", s.Claims, s.checkClaim),
		checkEach("published", s.Published, s.checkPublished),
	)
}

// checkEach names the first faulty table by its place among those of its kind.
func checkEach[T any](kind string, tables []T, check func(T) error) error {
	for i, table := range tables {
		if err := check(table); err != nil {
			return fmt.Errorf("%s %d: %w", kind, i+1, err)
		}
	}
	return nil
}

func (s *Suite) checkProbe() error {
	if s.Probe == nil {
		return nil
	}
	return cmp.Or(s.Probe.Check(), CheckCount("probe.fit_steps", s.Probe.FitSteps, 1, MaxSteps))
}

func (s *Suite) checkTask(task Task) error {
	switch {
	case task.Source == "":
		return errors.New(`it needs task = "NAME" or task = "FILE.toml"`)
	case occurrences(s.TaskNames(), task.Name) > 1:
		return fmt.Errorf("two tasks are called %q; give each a name of its own", task.Name)
	case task.Steps != 0 && task.Epochs != 0:
		return errors.New("it has both steps and epochs; keep one")
	case task.Target != nil && !finite.Is(*task.Target):
		return errors.New("target must be a finite number")
	case task.Target != nil && task.Metric.IsAccuracy() && *task.Target > 1:
		return fmt.Errorf("target is %v; write an accuracy as a fraction of 1", *task.Target)
	}
	labels := slices.Concat(slices.Sorted(maps.Keys(task.Settings)), slices.Sorted(maps.Keys(task.Search)))
	if task.Baseline != "" {
		labels = append(labels, task.Baseline)
	}
	for label, search := range task.Search {
		if err := recipe.CheckSearch(search); err != nil {
			return fmt.Errorf("%s: %w", label, err)
		}
	}
	return cmp.Or(
		usage.Among("size", []Size{Default, Full}, cmp.Or(task.Only, Default)),
		CheckCount("steps", task.Steps, 0, MaxSteps),
		CheckCount("full_steps", task.FullSteps, 0, MaxSteps),
		CheckCount("batch", task.Batch, 0, math.MaxInt32),
		CheckCount("epochs", task.Epochs, 0, MaxSteps),
		CheckCount("min_tuning_steps", task.MinTuningSteps, 0, MaxSteps),
		task.Recipe.Check(),
		task.checkSeries(),
		task.Metric.Check(metric.Score),
		s.checkLabels(labels...),
	)
}

func (s *Suite) checkRow(row Row) error {
	if occurrences(s.Labels(), row.Label) > 1 {
		return fmt.Errorf("two rows are called %q; give each a label of its own", row.Label)
	}
	for name := range row.Search {
		if _, fixed := row.Parsed.Settings[name]; fixed {
			return fmt.Errorf("%q is both set in spec and searched", name)
		}
	}
	return cmp.Or(usage.Among("task", s.TaskNames(), row.Tasks...), recipe.CheckSearch(row.Search))
}

func (s *Suite) checkClaim(claim Claim) error {
	if claim.Text == "" || len(claim.Compare) == 0 {
		return errors.New("it needs text, and at least one comparison in compare")
	}
	for _, comparison := range claim.Compare {
		if (len(comparison.Against) > 0) == (comparison.Value != nil) {
			return fmt.Errorf("the comparison of %q needs either against or value", comparison.Row)
		}
		if comparison.Value != nil && !finite.Is(*comparison.Value) {
			return errors.New("value must be a finite number")
		}
		err := cmp.Or(
			s.checkLabels(comparison.Row),
			s.checkLabels(comparison.Against...),
			usage.Among("task", s.TaskNames(), comparison.Tasks...),
		)
		if err != nil {
			return err
		}
	}
	return cmp.Or(
		usage.Among("relation", []Relation{Better, NotWorse, Agree, Lower, Higher}, claim.Relation),
		usage.Among("quantifier", []Quantifier{All, Most}, claim.On),
		claim.checkMetric(),
		claim.checkMargin(),
		claim.checkScope(s),
	)
}

func (c Claim) checkMetric() error {
	if c.Metric == "" {
		return nil
	}
	if !c.Metric.HasBetterSide() && (c.Relation == Better || c.Relation == NotWorse) {
		return fmt.Errorf("%s has no better side; use the relation lower, higher or agree", c.Metric)
	}
	if figure, ok := c.Metric.Probe(); ok {
		return usage.Among("probe figure", []string{probe.FarChange, probe.Roughness}, figure)
	}
	return c.Metric.Check(metric.Score, metric.Resource, metric.ToTarget, metric.OfTuning, metric.Diagnostic)
}

func (c Claim) checkMargin() error {
	switch {
	case c.Margin != 0 && c.Factor != 0:
		return errors.New("it has both a margin and a factor; keep one")
	case c.Margin < 0 || !finite.Is(c.Margin):
		return fmt.Errorf("margin is %v; it must be above 0", c.Margin)
	case c.Factor != 0 && (c.Factor <= 1 || !finite.Is(c.Factor)):
		return fmt.Errorf("factor is %v; it must be above 1", c.Factor)
	case c.Margin == 0 && c.Factor == 0 && (c.Relation == NotWorse || c.Relation == Agree):
		return fmt.Errorf("the relation %q needs a margin or a factor", c.Relation)
	}
	return nil
}

func (s *Suite) checkPublished(published Published) error {
	for label, value := range published.Values {
		if !finite.Is(value) {
			return fmt.Errorf("the value of %q must be a finite number", label)
		}
	}
	return cmp.Or(
		usage.Among("task", s.TaskNames(), published.Task),
		published.Metric.Check(metric.Score),
		s.checkLabels(slices.Sorted(maps.Keys(published.Values))...),
	)
}

func (s *Suite) checkLabels(labels ...string) error {
	if s.EveryOptimizer {
		return nil // the rows are not known until the plugins are
	}
	return usage.Among("row", s.Labels(), labels...)
}

// Labels lists the labels of the suite's rows.
func (s *Suite) Labels() []string {
	labels := make([]string, len(s.Rows))
	for i, row := range s.Rows {
		labels[i] = row.Label
	}
	return labels
}

// TaskNames lists the suite's tasks, of both sizes.
func (s *Suite) TaskNames() []string { return NamesOf(s.Tasks) }

// NamesOf lists the names of some tasks.
func NamesOf(tasks []Task) (names []string) {
	for _, task := range tasks {
		names = append(names, task.Name)
	}
	return names
}

func occurrences(names []string, name string) int {
	count := 0
	for _, other := range names {
		if other == name {
			count++
		}
	}
	return count
}
