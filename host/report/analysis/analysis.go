// Package analysis turns a stored run into findings: ranked rows, costs to a
// target, performance profiles and verdicts on claims. It formats nothing.
package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// Study is a run with its rows ranked.
type Study struct {
	Run   *store.Run
	Tasks []*Task
	// Labels lists each row label once, in the suite's order.
	Labels []string

	byName map[string]*Task
}

// Task is the rows of one task.
type Task struct {
	*store.Task
	// Ranked has the best median first. Rows without results, and then those that don't apply, come last.
	Ranked []*Row
	// Goal is the value of the task's metric that counts as arriving, if there is one.
	Goal *float64

	byLabel map[string]*Row
}

// New analyses a run.
func New(run *store.Run) *Study {
	study := &Study{Run: run, byName: map[string]*Task{}}
	seen := map[string]bool{}
	for i := range run.Tasks {
		task := newTask(&run.Tasks[i])
		study.Tasks = append(study.Tasks, task)
		study.byName[task.Name] = task
		for _, row := range task.Rows {
			if !seen[row.Label] {
				seen[row.Label] = true
				study.Labels = append(study.Labels, row.Label)
			}
		}
	}
	return study
}

// Task finds a task by name. It is nil if the run has none.
func (s *Study) Task(name string) *Task { return s.byName[name] }

// Machines lists the machines on which the final trials ran, or else the one that started the run.
func (s *Study) Machines() []store.Machine {
	var machines []store.Machine
	for _, task := range s.Tasks {
		for _, row := range task.Ranked {
			for _, result := range row.Results {
				if !slices.Contains(machines, result.Machine) {
					machines = append(machines, result.Machine)
				}
			}
		}
	}
	if machines == nil {
		return []store.Machine{s.Run.Machine}
	}
	return machines
}

// Contended reports whether any final trial was timed beside others.
func (s *Study) Contended() bool {
	return slices.ContainsFunc(s.Tasks, func(task *Task) bool {
		return slices.ContainsFunc(task.Ranked, (*Row).Contended)
	})
}

func newTask(stored *store.Task) *Task {
	task := &Task{Task: stored, byLabel: map[string]*Row{}}
	for i := range stored.Rows {
		row := newRow(task, &stored.Rows[i])
		task.Ranked = append(task.Ranked, row)
		task.byLabel[row.Label] = row
	}
	task.Goal = task.findGoal()
	task.rank()
	return task
}

// Row finds a row by label. It is nil if the task has none.
func (t *Task) Row(label string) *Row { return t.byLabel[label] }

// Has reports whether any trial of the task measured a score.
func (t *Task) Has(score suite.Metric) bool {
	return slices.ContainsFunc(t.Ranked, func(row *Row) bool {
		return row.Any(func(result *store.Result) bool {
			_, measured := result.Final[score]
			return measured
		})
	})
}

// Figures lists what the task's probe measured, if it has one.
func (t *Task) Figures() []suite.Metric {
	figures := map[suite.Metric]bool{}
	for _, row := range t.Ranked {
		for _, result := range row.Results {
			if result.Probe == nil {
				continue
			}
			for name := range result.Probe.Figures {
				figures[suite.Metric("probe:"+name)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(figures))
}

// findGoal is the suite's target, or else the worst score at which a successful
// seed of the baseline ended. Half of its seeds would miss their own median.
// A seed that ended no better than it began is left out, as it would set a goal that takes no training.
func (t *Task) findGoal() *float64 {
	baseline := t.Row(t.Baseline)
	if t.Target != nil || baseline == nil {
		return t.Target
	}
	var goal *float64
	for _, result := range baseline.Results {
		scores := result.History.Scores[t.Metric]
		if result.Status != store.OK || len(scores) == 0 {
			continue
		}
		direction, last := Direction(t.Metric), scores[len(scores)-1]
		if direction.Gain(last-scores[0]) > 0 && (goal == nil || direction.Gain(last-*goal) < 0) {
			goal = &last
		}
	}
	return goal
}

func (t *Task) rank() {
	const measured, pending, notApplicable = 0, 1, 2
	type standing struct {
		class int
		gain  float64
	}
	standings := map[*Row]standing{}
	for _, row := range t.Ranked {
		switch summary := row.Summary(t.Metric); {
		case row.NotApplicable != "":
			standings[row] = standing{class: notApplicable}
		case summary.N == 0:
			standings[row] = standing{class: pending}
		default:
			standings[row] = standing{measured, Direction(t.Metric).Gain(summary.Median)}
		}
	}
	slices.SortStableFunc(t.Ranked, func(a, b *Row) int {
		return cmp.Or(
			cmp.Compare(standings[a].class, standings[b].class),
			cmp.Compare(standings[b].gain, standings[a].gain),
			cmp.Compare(a.Failures(), b.Failures()),
		)
	})
}

// Direction says which values of a metric are better. For one without a better side it is Lower.
func Direction(metric suite.Metric) stats.Direction {
	if metric.HigherIsBetter() {
		return stats.Higher
	}
	return stats.Lower
}
