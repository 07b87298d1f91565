package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/schema"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// rowOf finds a row by label.
func rowOf(t schema.Task, label string) schema.Row {
	return t.Rows[slices.IndexFunc(t.Rows, func(r schema.Row) bool { return r.Label == label })]
}

// score writes the row's median in a metric.
func score(r schema.Row, measure metric.Metric) string {
	if r.NotApplicable != "" {
		return "n/a"
	}
	bounded, known := r.Metrics[measure].Bounds()
	if !known {
		return figure.Absent
	}
	return figure.Spread(measure, bounded).String()
}

// speedUp writes as much as is known of a median, and its interval.
func speedUp(b schema.Bracket) string {
	if b.Bounds().Failed() {
		return "failed"
	}
	return figure.SpeedUp(b.Bounds()).String()
}

// Published writes a paper's figure for a row.
func (e *experiment) Published(task, row string) string {
	for _, p := range e.Report.Published {
		if p.Task == task && p.Row == row {
			return figure.Number(p.Value)
		}
	}
	return figure.Absent
}

// failures counts the seeds that did not end well.
func failures(r schema.Row) int {
	return r.Counts[store.Diverged] + r.Counts[store.Crashed] + r.Counts[store.Timeout]
}

// label names a row in a table.
func label(r schema.Row) string { return figure.Label("`"+r.Label+"`", r.Untuned) }

// storedRow gives a row's settings the form in which a manifest has them.
func storedRow(r schema.Row) *store.Row {
	return &store.Row{
		Label: "`" + r.Label + "`", NotApplicable: r.NotApplicable, Settings: r.Settings, Space: r.Space, Precision: r.Precision, Lacks: r.Lacks,
	}
}

// unlike says in what the rows of a table differ, apart from their update rules.
func unlike(t schema.Task) []document.List {
	var rows []*store.Row
	for _, r := range t.Rows {
		rows = append(rows, storedRow(r))
	}
	return figure.Unlike(rows)
}

// hyperparameters lists those that were tuned, or all of them if none was. An arrow marks one at an end of its range.
func hyperparameters(r schema.Row) string {
	var settings []string
	if len(r.Space) == 0 {
		fixed := analysis.SettingsInEffect(storedRow(r))
		for _, name := range slices.Sorted(maps.Keys(fixed)) {
			settings = append(settings, name+"="+fixed[name])
		}
	}
	for _, dimension := range r.Space {
		setting := dimension.Name + "=" + r.Settings[dimension.Name]
		if slices.Contains(r.Edges, store.Edge{Name: dimension.Name, High: true}) {
			setting += "↑"
		} else if slices.Contains(r.Edges, store.Edge{Name: dimension.Name}) {
			setting += "↓"
		}
		settings = append(settings, setting)
	}
	return strings.Join(settings, " ")
}
