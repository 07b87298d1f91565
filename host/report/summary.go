package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
)

// summarySection has a line for each task: who leads, and how clearly.
func (r *Report) summarySection(judgements []analysis.Judgement) document.Section {
	section := document.Section{Title: "Summary"}
	if len(judgements) > 0 {
		section.Lines = []string{claimTally(judgements)}
	}
	table := document.Table{Subject: []string{"summary"}, Columns: []document.Column{
		textColumn("task"), textColumn("best"), numberColumn("median"), textColumn("not clearly behind it"), textColumn("against the baseline"),
	}}
	for _, task := range r.study.Tasks {
		measured := slices.DeleteFunc(slices.Clone(task.Ranked), func(row *analysis.Row) bool { return len(row.Results) == 0 })
		if len(measured) > 1 {
			table.Rows = append(table.Rows, summaryRow(&section, task, measured))
		}
	}
	section.Add(table)
	return section
}

func summaryRow(section *document.Section, task *analysis.Task, measured []*analysis.Row) []document.Cell {
	best := task.Best(task.Metric)
	if len(best) == 0 {
		return plainCells(task.Name, "all failed", figure.Absent, figure.Absent, figure.Absent)
	}
	gain := func(row, over *analysis.Row) float64 {
		return analysis.Direction(task.Metric).Gain(float64(row.DifferenceFrom(over).Sign()))
	}
	near := slices.DeleteFunc(slices.Clone(measured), func(row *analysis.Row) bool {
		return slices.Contains(best, row) || row.Failed(task.Metric) || gain(row, best[0]) < 0
	})
	ahead := figure.Absent
	if base := task.Row(task.Baseline); slices.Contains(measured, base) {
		beating := slices.DeleteFunc(slices.Clone(measured), func(row *analysis.Row) bool { return gain(row, base) <= 0 })
		ahead = fmt.Sprintf("%d of %d beat %s", len(beating), len(measured)-1, label(base))
	}
	summary := best[0].Summary(task.Metric)
	return []document.Cell{
		section.Cell(task.Name), section.Cell(someLabels(best), when(len(best) > 1, tieNote)),
		section.Cell(task.Metric.Title()+" "+figure.Value(task.Metric, summary.Median), when(summary.Enough(), intervalNote(summary))),
		section.Cell(someLabels(near), when(!summary.Enough(), "too few seeds: no difference is clear with under 6")), section.Cell(ahead),
	}
}

// someLabels names as many rows as suit a cell.
func someLabels(rows []*analysis.Row) string {
	const most = 3
	var labels []string
	for _, row := range rows {
		labels = append(labels, label(row)+when(row.Failures() > 0, fmt.Sprintf(" (%d failed)", row.Failures())))
	}
	switch {
	case len(labels) == 0:
		return "none"
	case len(labels) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(labels[:most-1], ", "), len(labels)-most+1)
	}
	return strings.Join(labels, ", ")
}

// claimTally counts the claims by how they stand: "Claims: holds (2), not tested (1)."
func claimTally(judgements []analysis.Judgement) string {
	counts := map[analysis.Verdict]int{}
	for _, judgement := range judgements {
		counts[judgement.Standing]++
	}
	var parts []string
	for _, verdict := range []analysis.Verdict{analysis.Holds, analysis.Fails, analysis.Undecided, analysis.NotTested} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%s (%d)", verdict, counts[verdict]))
		}
	}
	return "Claims: " + strings.Join(parts, ", ") + "."
}
