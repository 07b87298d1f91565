package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// sweptName is what a series varies, given its Setting.
func sweptName(setting string) string { return cmp.Or(setting, "batch") }

// measureText says what a series shows of each of its tasks.
func measureText(series *analysis.Series, measure metric.Metric) string {
	if measure == metric.StepsToTarget {
		return "steps to " + goalText(series.Tasks[0])
	}
	return measure.Title()
}

// sweepSection sets a series out with a line for each value and a column for each optimizer.
func (r *Report) sweepSection(series *analysis.Series) document.Section {
	swept, labels := sweptName(series.Setting), series.Labels()
	section := document.Section{
		Title: series.Name + ", by " + swept, Lines: []string{mediansLine(series.Tasks[0])}, Lists: figure.Unlike(series.Tasks[0].StoredRows()),
	}
	if slices.ContainsFunc(labels, func(label string) bool { return untunedOnAny(series.Tasks, label) }) {
		section.Lines = append(section.Lines, figure.UntunedNote)
	}
	for _, measure := range series.Measures() {
		table := document.Table{
			Caption: measureText(series, measure), Key: tuningKey(series.Tasks[0]),
			Subject: []string{series.Name, string(measure), "by", swept}, Columns: []document.Column{textColumn(swept)},
		}
		for _, label := range labels {
			table.Columns = append(table.Columns, numberColumn(figure.Label(label, untunedOnAny(series.Tasks, label))))
		}
		for _, task := range series.Tasks {
			cells, best := plainCells(task.Sweep.Value), bestOf(task, measure)
			for _, label := range labels {
				cell := document.Cell{Text: figure.Absent}
				if row := task.Row(label); row != nil {
					cell = section.Noted(best.cell(&section, row, measure), r.sweepNotes(row)...)
				}
				cells = append(cells, cell)
			}
			table.Rows = append(table.Rows, cells)
		}
		section.Add(table)
	}
	return section
}

// sweepNotes say of one value what a table of its own would.
func (r *Report) sweepNotes(row *analysis.Row) []string {
	notes := []string{when(row.NotApplicable != "", figure.Clip(row.NotApplicable))}
	if row.NotApplicable == "" && row.Counts[store.OK] < max(len(row.Final), 1) {
		notes = append(notes, tally(row))
	}
	// A sweep is meant to reach values that diverge, so only other failures need their causes.
	return slices.Concat(notes, causes(row, store.Crashed, store.Timeout), r.rowNotes(row))
}

const chosenAfterNote = "each optimizer at its best value in the sweep, which flatters it a little: the same seeds chose that value"

// optimumSection has a line for each optimizer on each series, so that a move of the best value is read down a column.
func optimumSection(family analysis.Family) document.Section {
	swept, score := sweptName(family[0].Setting), family[0].Tasks[0].Metric
	section := document.Section{Title: "Best " + swept + ", by " + score.Title()}
	table := document.Table{
		Subject: []string{"best", swept}, Key: mediansLine(family[0].Tasks[0]),
		Columns: []document.Column{
			textColumn("optimizer"), textColumn("task"), textColumn("best " + swept), textColumn("not clearly worse"), numberColumn(score.Title()),
		},
	}
	for _, label := range family.Labels() {
		for _, series := range family {
			if best := series.Optimum(label); best.Row != nil {
				cells := []document.Cell{labelCell(&section, best.Row), section.Cell(series.Name)}
				table.Rows = append(table.Rows, append(append(cells, optimumCells(&section, series, best)...), summaryCell(&section, best.Row, score)))
			}
		}
	}
	section.Add(table)
	return section
}

// optimumCells are the best value, and the others that may be as good.
func optimumCells(section *document.Section, series *analysis.Series, best analysis.Optimum) []document.Cell {
	switch {
	case best.Flat:
		return plainCells("all tie", figure.Absent)
	case !best.Found():
		return plainCells(figure.Absent, figure.Absent)
	}
	var near []string
	for _, row := range best.Near {
		near = append(near, row.Task.Sweep.Value)
	}
	axis, places := sweepAxis(analysis.Family{series})
	all, at := slices.Collect(maps.Values(places)), places[best.Task.Sweep.Value]
	atEnd := !axis.Named && (at == slices.Min(all) || at == slices.Max(all))
	return []document.Cell{
		section.Cell(best.Task.Sweep.Value, when(atEnd, "at an end of the sweep: a wider one may do better")),
		section.Cell(cmp.Or(strings.Join(near, ", "), "none"), unclearNote(best.Summary(best.Task.Metric))),
	}
}
