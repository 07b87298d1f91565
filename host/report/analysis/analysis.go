// Package analysis turns a stored run into findings: ranked rows, costs to a
// target, performance profiles and verdicts on claims. It formats nothing.
package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

// Study is a run with its rows ranked.
type Study struct {
	// Run is the one in Sources, or all of them merged.
	Run     *store.Run
	Sources []*store.Run
	// Differences say where the sources are not alike, in machines or in settings.
	Differences []string

	Tasks  []*Task
	Series []*Series
	// Labels lists each row label once, in the suite's order.
	Labels []string

	byName map[string]*Task
}

// Task is the rows of one task.
type Task struct {
	*store.Task
	// Ranked has the best median first. Rows without results, and then those that don't apply, come last.
	Ranked []*Row
	// Reruns repeat one of those at another length, and so have no rank.
	Reruns []*Row
	// Ladder lists the baseline and its reruns, from the shortest. It is nil if there are no reruns.
	Ladder []*Row
	// Goal is the value of the task's metric that counts as arriving, if there is one.
	Goal *float64

	byLabel map[string]*Row
	// firstLoss is the training loss before any step.
	firstLoss float64
}

// New analyses a run.
func New(run *store.Run) *Study {
	return newStudy(run, func(string, string) *store.Run { return run }, run)
}

// newStudy takes the run that each row of each task came from.
func newStudy(run *store.Run, sourceOf func(task, label string) *store.Run, sources ...*store.Run) *Study {
	study := &Study{Run: run, Sources: sources, byName: map[string]*Task{}}
	for i := range run.Tasks {
		task := newTask(&run.Tasks[i], sourceOf)
		study.Tasks = append(study.Tasks, task)
		study.byName[task.Name] = task
		for _, row := range task.Rows {
			if !slices.Contains(task.Reruns, task.Row(row.Label)) {
				study.Labels = appendNew(study.Labels, row.Label)
			}
		}
	}
	study.Series = findSeries(study.Tasks)
	return study
}

// Task finds a task by name. It is nil if the run has none.
func (s *Study) Task(name string) *Task { return s.byName[name] }

// TasksOf finds what a suite knows by this name: one task, or each of a series.
func (s *Study) TasksOf(name string) []*Task {
	return slices.DeleteFunc(slices.Clone(s.Tasks), func(task *Task) bool { return task.SuiteName() != name })
}

// Machines lists the machines on which the final trials ran, or else the one that started the run.
func (s *Study) Machines() []store.Machine {
	var machines []store.Machine
	for _, task := range s.Tasks {
		for _, result := range task.Results() {
			machines = appendNew(machines, result.Machine)
		}
	}
	if machines == nil {
		return []store.Machine{s.Run.Machine}
	}
	return machines
}

// Rows lists every row of every task, the best first. A task's reruns come after its other rows.
func (s *Study) Rows() (rows []*Row) {
	for _, task := range s.Tasks {
		rows = append(rows, task.All()...)
	}
	return rows
}

// Contended reports whether any final trial was timed beside others.
func (s *Study) Contended() bool { return slices.ContainsFunc(s.Rows(), (*Row).Contended) }

func newTask(stored *store.Task, sourceOf func(task, label string) *store.Run) *Task {
	task := &Task{Task: stored, byLabel: map[string]*Row{}}
	for i := range stored.Rows {
		row := newRow(task, &stored.Rows[i], sourceOf(task.Name, stored.Rows[i].Label))
		task.Ranked = append(task.Ranked, row)
		task.byLabel[row.Label] = row
	}
	task.setRerunsApart()
	task.Ladder = task.findLadder()
	task.firstLoss = task.findFirstLoss()
	task.Goal = task.findGoal()
	task.rank()
	return task
}

// Row finds a row by label. It is nil if the task has none.
func (t *Task) Row(label string) *Row { return t.byLabel[label] }

// All lists the ranked rows, and then the reruns.
func (t *Task) All() []*Row { return slices.Concat(t.Ranked, t.Reruns) }

// Results lists those of the ranked rows.
func (t *Task) Results() (results []*store.Result) {
	for _, row := range t.Ranked {
		results = append(results, row.Results...)
	}
	return results
}

// Begun lists the Results, and what there is of the trials under way.
func (t *Task) Begun() (results []*store.Result) {
	for _, row := range t.Ranked {
		results = append(append(results, row.Results...), row.Running...)
	}
	return results
}

// Has reports whether any trial of the task measured a score.
func (t *Task) Has(score metric.Metric) bool {
	return slices.ContainsFunc(t.Results(), func(result *store.Result) bool {
		_, measured := result.Score(score)
		return measured
	})
}

// Figures lists what the task's probe measured, if it has one.
func (t *Task) Figures() []metric.Metric {
	figures := map[metric.Metric]bool{}
	for _, result := range t.Results() {
		if result.Probe != nil {
			for name := range result.Probe.Figures {
				figures[metric.Metric("probe:"+name)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(figures))
}

// OwnScores lists those that only the tasks' loss functions give.
func OwnScores(tasks ...*Task) (scores []metric.Metric) {
	for _, task := range tasks {
		for _, result := range task.Results() {
			scores = append(scores, result.OwnScores()...)
		}
	}
	slices.Sort(scores)
	return slices.Compact(scores)
}

// Curves names what the task's optimizers recorded, in trials that have ended or not.
func (t *Task) Curves() []string {
	names := map[string]bool{}
	for _, result := range t.Begun() {
		for name := range result.Curves {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Best lists the rows whose median of a metric is the best, or ties with it. A row that failed is never among them.
func (t *Task) Best(measure metric.Metric) []*Row { return BestOf(t.Ranked, measure) }

// BestOf is Best among any rows.
func BestOf(rows []*Row, measure metric.Metric) []*Row {
	direction := Direction(measure)
	best, medians := direction.Worst(), map[*Row]float64{}
	for _, row := range rows {
		if summary := row.Summary(measure); summary.N > 0 && finite.Is(summary.Median) {
			medians[row] = summary.Median
			if direction.Gain(summary.Median) > direction.Gain(best) {
				best = summary.Median
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row *Row) bool {
		median, measured := medians[row]
		return !measured || !row.Task.Tied(measure, median, best)
	})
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
func Direction(measure metric.Metric) stats.Direction {
	if measure.HigherIsBetter() {
		return stats.Higher
	}
	return stats.Lower
}
