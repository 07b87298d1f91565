package main

import (
	"math"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/schema"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// rowOf finds a row by label.
func rowOf(t schema.Task, label string) schema.Row {
	return t.Rows[slices.IndexFunc(t.Rows, func(r schema.Row) bool { return r.Label == label })]
}

// score writes the row's median in a metric.
func score(r schema.Row, metric suite.Metric) string {
	if r.NotApplicable != "" {
		return "n/a"
	}
	bounded, known := r.Metrics[metric].Bounds()
	if !known {
		return figure.Absent
	}
	return figure.Spread(metric, bounded)
}

// speedUp writes as much as is known of a median, and its interval.
func speedUp(b schema.Bracket) string {
	least, _ := b.Least.Bounds()
	most, bounded := b.Most.Bounds()
	if bounded && most.Median == 0 {
		return "failed"
	}
	if !bounded {
		most.Median, most.High = math.Inf(1), math.Inf(1)
	}
	interval := analysis.Bracket{Least: least, Most: most}.Interval()
	return figure.RatioBetween(least.Median, most.Median) + " " + figure.Interval(interval, figure.Number)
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

// winner lists the tuned settings. An arrow marks one at an end of its range.
func winner(r schema.Row) string {
	var settings []string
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
