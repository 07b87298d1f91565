package main

import (
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// MetricName heads the column that ranks the rows.
func (t *taskResults) MetricName() string { return figure.Name(t.Metric) }

// Row finds a row by label.
func (t *taskResults) Row(label string) row {
	return t.Rows[slices.IndexFunc(t.Rows, func(r row) bool { return r.Label == label })]
}

// Score writes the row's median in a metric.
func (r row) Score(metric suite.Metric) string {
	if r.NotApplicable != "" {
		return "n/a"
	}
	return r.Metrics[metric].Spread(metric)
}

// Failures counts the seeds that did not end well.
func (r row) Failures() int {
	return r.Counts[store.Diverged] + r.Counts[store.Crashed] + r.Counts[store.Timeout]
}

// Winner lists the tuned settings. An arrow marks one at an end of its range.
func (r row) Winner() string {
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
