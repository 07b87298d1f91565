package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// Merge analyses several runs as one. Tasks of one name share a table if they pose the same problem at
// the same length, and a row that two runs have in common is shown once. What would otherwise clash
// keeps its folder in its name. The first run that has a task gives it its baseline and its target.
func Merge(first *store.Run, others ...*store.Run) *Study {
	if len(others) == 0 {
		return New(first)
	}
	runs := append([]*store.Run{first}, others...)
	m := merger{whole: store.Run{Manifest: first.Manifest}, origins: map[string]origin{}, sources: map[rowName]*store.Run{}}
	m.whole.Tasks, m.whole.Claims, m.whole.Published = nil, nil, nil
	var suites []string
	for _, run := range runs {
		suites = appendNew(suites, run.Suite)
		m.addRun(run)
	}
	if len(suites) > 1 {
		m.whole.Suite, m.whole.Summary = strings.Join(suites, " + "), ""
	}
	study := newStudy(&m.whole, func(task, label string) *store.Run { return m.sources[rowName{task, label}] }, runs...)
	study.Differences = append(differences(runs), m.clashes...)
	return study
}

type rowName struct{ task, label string }

// origin is where a merged table first came from, and under what name.
type origin struct{ dir, name string }

type merger struct {
	whole   store.Run
	origins map[string]origin
	sources map[rowName]*store.Run
	clashes []string
}

func (m *merger) addRun(run *store.Run) {
	whole := &m.whole
	whole.Complete, whole.Full = whole.Complete && run.Complete, whole.Full && run.Full
	whole.Missing, whole.Damaged = whole.Missing+run.Missing, append(whole.Damaged, run.Damaged...)
	for _, claim := range run.Claims {
		if !states(whole, claim) {
			whole.Claims = append(whole.Claims, claim)
		}
	}
	for _, figures := range run.Published {
		same := func(p suite.Published) bool {
			return p.Source == figures.Source && p.Task == figures.Task && p.Metric == figures.Metric && maps.Equal(p.Values, figures.Values)
		}
		if !slices.ContainsFunc(whole.Published, same) {
			whole.Published = append(whole.Published, figures)
		}
	}
	for i := range run.Tasks {
		task := &run.Tasks[i]
		table := m.tableFor(task, run.Dir)
		for _, row := range task.Rows {
			m.addRow(table, row, run)
		}
	}
}

// tableFor finds the table that can take a task's rows, or makes one.
func (m *merger) tableFor(task *store.Task, dir string) *store.Task {
	clash := ""
	for i := range m.whole.Tasks {
		table := &m.whole.Tasks[i]
		from := m.origins[table.Name]
		if from.name != task.Name {
			continue
		}
		unlike := unlikeness(table, task)
		if unlike == "" {
			if !shareAPrecision(table, task) {
				m.clashes = append(m.clashes, fmt.Sprintf("%s and %s ran %s in different precisions, and don't record whether on the same data.",
					from.dir, dir, task.Name))
			}
			if task.Target != nil && (table.Target == nil || *table.Target != *task.Target) {
				m.clashes = append(m.clashes, fmt.Sprintf("%s and %s differ in the target of %s, and the first is used.", from.dir, dir, task.Name))
			}
			return table
		}
		clash = fmt.Sprintf("%s and %s differ on %s in %s, so it has a table for each.", from.dir, dir, task.Name, unlike)
	}

	table := *task
	table.Rows = nil
	if clash != "" {
		m.clashes = append(m.clashes, clash)
		table.Name = qualified(task.Name, dir)
		if task.Sweep != nil {
			table.Sweep = &store.Sweep{Of: qualified(task.Sweep.Of, dir), Setting: task.Sweep.Setting, Value: task.Sweep.Value}
		}
	}
	m.origins[table.Name] = origin{dir, task.Name}
	m.whole.Tasks = append(m.whole.Tasks, table)
	return &m.whole.Tasks[len(m.whole.Tasks)-1]
}

func qualified(name, dir string) string { return name + " (" + dir + ")" }

// unlikeness says why the rows of two tasks can't be ranked together, if they can't.
func unlikeness(a, b *store.Task) string {
	switch {
	case a.TimeBudget != b.TimeBudget:
		return fmt.Sprintf("the time budget (%g s and %g s)", a.TimeBudget, b.TimeBudget)
	case a.Steps != b.Steps:
		return fmt.Sprintf("steps (%d and %d)", a.Steps, b.Steps)
	case a.Metric != b.Metric:
		return fmt.Sprintf("the metric (%s and %s)", a.Metric, b.Metric)
	case store.Differ(a.Batch, b.Batch):
		return fmt.Sprintf("the batch size (%d and %d)", a.Batch, b.Batch)
	case !slices.Equal(a.Recipe, b.Recipe):
		return "its recipe"
	}
	others := problems(b)
	for precision, problem := range problems(a) {
		if other, shared := others[precision]; shared && other != problem {
			return "its definition or data"
		}
	}
	return ""
}

// shareAPrecision is false where unlikeness had no hashes to compare, though both tasks have results.
func shareAPrecision(a, b *store.Task) bool {
	own, others := problems(a), problems(b)
	for precision := range own {
		if others[precision] != "" {
			return true
		}
	}
	return len(own) == 0 || len(others) == 0
}

// problems gives the hash of the task's problem for each Row.Precision, which is a part of it.
func problems(task *store.Task) map[string]string {
	hashes := map[string]string{}
	if task.Problem != "" {
		hashes[""] = task.Problem
	}
	for _, row := range task.Rows {
		for _, trial := range slices.Concat(row.Tuning, row.Final) {
			if trial.Result != nil {
				hashes[row.Precision] = trial.Result.Key.Problem
			}
		}
	}
	return hashes
}

func (m *merger) addRow(table *store.Task, row store.Row, run *store.Run) {
	name, trials := rowName{table.Name, row.Label}, finished(row)
	if i := slices.IndexFunc(table.Rows, func(other store.Row) bool { return other.Label == row.Label }); i >= 0 {
		switch known := finished(table.Rows[i]); {
		case within(known, trials) && (len(trials) > len(known) || watchedTrials(row) > watchedTrials(table.Rows[i])):
			table.Rows[i], m.sources[name] = row, run
			return
		case within(trials, known):
			return
		}
		row.Label = qualified(row.Label, run.Dir)
		if m.sources[rowName{table.Name, row.Label}] != nil { // the folder was named twice
			return
		}
		m.clashes = appendNew(m.clashes, fmt.Sprintf("%s and %s differ in the settings or the machine of %s, so it has a row for each.",
			m.sources[name].Dir, run.Dir, name.label))
		name.label = row.Label
	}
	table.Rows, m.sources[name] = append(table.Rows, row), run
}

// finished is the set of the IDs of a row's final results. Watching changes no bit, so it makes no other trial here.
func finished(row store.Row) map[string]bool {
	ids := map[string]bool{}
	for _, trial := range row.Final {
		if trial.Result != nil {
			key := trial.Result.Key
			key.Watch = false
			ids[key.ID()] = true
		}
	}
	return ids
}

func watchedTrials(row store.Row) (count int) {
	for _, trial := range row.Final {
		if trial.Result != nil && trial.Result.Key.Watch {
			count++
		}
	}
	return count
}

func within(part, whole map[string]bool) bool {
	for id := range part {
		if !whole[id] {
			return false
		}
	}
	return true
}
