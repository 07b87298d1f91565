package suite

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
	"github.com/optzoo/optzoo/internal/usage"
)

// Claim is a statement that a report marks as holding, failing or undecided.
//
// It is made of cases: one for each of its comparisons on each of that
// comparison's tasks that the run has. A case holds when the relation holds
// between its row and every row it is set against, with differences paired by seed.
type Claim struct {
	Text string `toml:"text" json:"text"`
	// Metric is what is compared. When empty, it is each task's own metric.
	Metric metric.Metric `toml:"metric" json:"metric,omitempty"`
	// At reads a score at this share of training, and not at its end.
	At       float64  `toml:"at" json:"at,omitempty"`
	Relation Relation `toml:"relation" json:"relation"`
	// Margin is a difference in the metric's own unit (0.01 is one point of
	// accuracy), and Factor a ratio above 1. At most one is set. NotWorse and
	// Agree need one; for the other relations it is the least effect that counts.
	Margin  float64      `toml:"margin" json:"margin,omitempty"`
	Factor  float64      `toml:"factor" json:"factor,omitempty"`
	On      Quantifier   `toml:"on" json:"on"`
	Compare []Comparison `toml:"compare" json:"compare"`
	// Scope is nil for a claim that any run can test.
	Scope *Scope `toml:"scope" json:"scope,omitempty"`
}

// Scope is the least that a run must be to test a claim. Of a lesser one, a report only says what it saw.
type Scope struct {
	// Tasks are those that the claim speaks of. By default they are those of a run with --full.
	Tasks []string `toml:"tasks" json:"tasks"`
	// Steps is the least length of a final trial. When 0, it is each task's full length.
	Steps int `toml:"steps" json:"steps,omitempty"`
	// Tuning is the least tuning budget of each row, counted in final trials.
	Tuning float64 `toml:"tuning" json:"tuning,omitempty"`
}

// TasksOf lists the tasks of the scope on which a comparison has a case.
func (s *Scope) TasksOf(comparison Comparison) []string {
	return slices.DeleteFunc(slices.Clone(s.Tasks), func(task string) bool {
		return len(comparison.Tasks) > 0 && !slices.Contains(comparison.Tasks, task)
	})
}

// fillDefaults spells out the cases of a scope, since a report sees only the tasks that were run.
func (c *Claim) fillDefaults(s *Suite) {
	c.On = cmp.Or(c.On, All)
	if c.Scope == nil {
		return
	}
	if len(c.Scope.Tasks) == 0 {
		c.Scope.Tasks = NamesOf(s.TasksOfRun(true))
	}
	for i, comparison := range c.Compare {
		if row := slices.Index(s.Labels(), comparison.Row); row >= 0 && len(comparison.Tasks) == 0 {
			c.Compare[i].Tasks = s.Rows[row].Tasks
		}
	}
}

// checkScope checks when in training, and on which runs, the claim is judged.
func (c Claim) checkScope(s *Suite) error {
	scope := c.Scope
	switch {
	case !(c.At >= 0 && c.At < 1):
		return fmt.Errorf("at is %v; it must be a share of training between 0 and 1", c.At)
	case c.At > 0 && c.Metric != "" && !c.Metric.Is(metric.Score):
		return fmt.Errorf("at needs a loss or an accuracy, and the metric is %s", c.Metric)
	case scope == nil:
		return nil
	}
	if err := usage.Among("task", s.TaskNames(), scope.Tasks...); err != nil {
		return fmt.Errorf("scope.tasks: %w", err)
	}
	for _, task := range scope.Tasks {
		if occurrences(scope.Tasks, task) > 1 {
			return fmt.Errorf("scope.tasks names %q twice", task)
		}
	}
	if !slices.ContainsFunc(c.Compare, func(each Comparison) bool { return len(scope.TasksOf(each)) > 0 }) {
		return errors.New("none of its comparisons is on a task of scope.tasks")
	}
	if scope.Tuning < 0 || !finite.Is(scope.Tuning) {
		return fmt.Errorf("scope.tuning is %v; it must be a number of final trials, 0 or more", scope.Tuning)
	}
	return CheckCount("scope.steps", scope.Steps, 0, MaxSteps)
}

// Comparison sets one row against others, or against a fixed number. Rows are named by label.
type Comparison struct {
	Row     string   `toml:"row" json:"row"`
	Against []string `toml:"against" json:"against,omitempty"`
	// Value stands in for Against: the row is compared with this number.
	Value *float64 `toml:"value" json:"value,omitempty"`
	// Tasks narrows the comparison. When empty, it covers each task that has the row.
	Tasks []string `toml:"tasks" json:"tasks,omitempty"`
}

// Relation is what a claim says of a row beside another.
type Relation string

// The relations.
const (
	Better   Relation = "better"    // better, by more than any margin
	NotWorse Relation = "not-worse" // better, or worse by less than the margin
	Agree    Relation = "agree"     // within the margin on either side
	Lower    Relation = "lower"     // lower, by more than any margin
	Higher   Relation = "higher"    // higher, by more than any margin
)

// Quantifier says how many of a claim's cases must hold.
type Quantifier string

// The quantifiers.
const (
	All  Quantifier = "all"
	Most Quantifier = "most" // more than half
)

// Published holds a paper's figures for one task, to be shown beside a run's own.
type Published struct {
	Source string `toml:"source" json:"source"`
	// Task is a task's name in the suite. A run at the default size may not have it.
	Task   string        `toml:"task" json:"task"`
	Metric metric.Metric `toml:"metric" json:"metric"`
	// Values are by row label, in the metric's unit: an accuracy is a fraction of 1.
	Values map[string]float64 `toml:"values" json:"values"`
}
