package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/internal/usage"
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
	for _, task := range r.detailedTasks() {
		measured := slices.DeleteFunc(slices.Clone(task.Ranked), func(row *analysis.Row) bool { return len(row.Results) == 0 })
		if len(measured) > 1 {
			table.Rows = append(table.Rows, summaryRow(&section, section.Cell(task.Name), measured, task.Row(task.Baseline)))
		}
	}
	for _, series := range r.briefSeries() {
		var optima []*analysis.Row
		for _, label := range series.Labels() {
			if best := series.Optimum(label); best.Row != nil {
				optima = append(optima, best.Row)
			}
		}
		if len(optima) > 1 {
			name := section.Cell(series.Name+", best "+sweptName(series.Setting), chosenAfterNote)
			table.Rows = append(table.Rows, summaryRow(&section, name, optima, series.Optimum(series.Tasks[0].Baseline).Row))
		}
	}
	section.Add(table)
	return section
}

// summaryRow takes rows that have results, and a baseline that may be nil.
func summaryRow(section *document.Section, name document.Cell, measured []*analysis.Row, base *analysis.Row) []document.Cell {
	score := measured[0].Task.Metric
	best := analysis.BestOf(measured, score)
	if len(best) == 0 {
		return append([]document.Cell{name}, plainCells("all failed", figure.Absent, figure.Absent, figure.Absent)...)
	}
	near := slices.DeleteFunc(best[0].NotClearlyAheadOf(measured), func(row *analysis.Row) bool { return slices.Contains(best, row) })
	ahead := figure.Absent
	if base != nil && len(base.Results) > 0 {
		others := slices.DeleteFunc(slices.Clone(measured), func(row *analysis.Row) bool { return row == base })
		beating := slices.DeleteFunc(slices.Clone(others), func(row *analysis.Row) bool { return !row.Beats(base) })
		ahead = fmt.Sprintf("%d of %d beat %s", len(beating), len(others), label(base))
	}
	summary := best[0].Summary(score)
	return []document.Cell{
		name, section.Cell(someLabels(best), when(len(best) > 1, tieNote)),
		section.Cell(score.Title()+" "+figure.Value(score, summary.Median), when(summary.Enough(), intervalNote(summary))),
		section.Cell(someLabels(near), unclearNote(summary)), section.Cell(ahead),
	}
}

// someLabels names as many rows as suit a cell.
func someLabels(rows []*analysis.Row) string {
	const most = 3
	var labels []string
	for _, row := range rows {
		labels = append(labels, label(row)+when(row.Failures() > 0, fmt.Sprintf(" (%d failed)", row.Failures())))
	}
	if len(labels) > most {
		return usage.List(labels, most-1)
	}
	return cmp.Or(strings.Join(labels, ", "), "none")
}

// claimTally counts the claims by how they stand: "Claims: holds (2), not tested (1)."
func claimTally(judgements []analysis.Judgement) string {
	counts := map[analysis.Verdict]int{}
	for _, judgement := range judgements {
		counts[judgement.Standing]++
	}
	return "Claims: " + figure.Tally(counts, analysis.Holds, analysis.Fails, analysis.Undecided, analysis.NotTested) + "."
}
