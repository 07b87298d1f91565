package regress

import (
	"fmt"
	"maps"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
)

// Section lays the comparison out as a table with a line for each row.
func (c *Comparison) Section() document.Section {
	timings := "timings do not count"
	if c.Timings {
		timings = "timings count"
	}
	section := document.Section{
		Title: fmt.Sprintf("%s against %s", c.NewDir, c.OldDir),
		Lines: []string{
			c.tally(),
			fmt.Sprintf("The threshold is %s%%, and %s.", figure.Number(100*c.Threshold), timings),
			"Change is that of the loss or the error rate, paired by seed, with its 95% confidence interval in brackets.",
		},
	}
	table := document.Table{Columns: []document.Column{
		{Title: "task"}, {Title: "optimizer"}, {Title: "metric"},
		{Title: "old", Numeric: true}, {Title: "new", Numeric: true}, {Title: "change", Numeric: true},
		{Title: "time/step", Numeric: true}, {Title: "verdict"},
	}}
	for _, change := range c.Changes {
		var worsening, timing document.Cell
		if change.Worsening.N > 0 {
			estimate := figure.Percents.Estimate(change.Worsening)
			worsening.Text = estimate.Median
			if change.Worsening.Enough() {
				worsening.Interval = estimate.Interval
			}
		}
		if change.Time != nil {
			timing.Text = figure.Shift(*change.Time)
			if change.Old.Contended() || change.New.Contended() {
				timing = section.Cell(timing.Text, figure.Contended)
			}
		}
		table.Rows = append(table.Rows, []document.Cell{
			{Text: change.Task}, {Text: change.Label}, {Text: change.Metric.Title()},
			{Text: change.median(change.Old)}, {Text: change.median(change.New)},
			worsening, timing, section.Cell(change.Outcome.String(), change.Detail),
		})
	}
	section.Add(table)
	return section
}

func (c *Change) median(row *analysis.Row) string {
	if row == nil {
		return figure.Absent
	}
	if row.NotApplicable != "" {
		return "n/a"
	}
	summary := row.Summary(c.Metric)
	switch {
	case summary.N == 0:
		return figure.Absent
	case summary.Median == analysis.Direction(c.Metric).Worst():
		return "failed"
	}
	return figure.Value(c.Metric, summary.Median)
}

// tally counts the rows by outcome: "14 rows: regression (1), same bits (13)."
func (c *Comparison) tally() string {
	counts := map[Outcome]int{}
	for _, change := range c.Changes {
		counts[change.Outcome]++
	}
	return figure.Count(len(c.Changes), "row") + ": " + figure.Tally(counts, slices.Sorted(maps.Keys(counts))...) + "."
}
