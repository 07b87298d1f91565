package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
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
func sweepSection(series *analysis.Series) document.Section {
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
					cell = best.cell(&section, row, measure)
				}
				cells = append(cells, cell)
			}
			table.Rows = append(table.Rows, cells)
		}
		section.Add(table)
	}
	return section
}

// sweepPlots draw every optimizer along a series.
func (r *Report) sweepPlots(series *analysis.Series) []plot {
	var plots []plot
	for _, measure := range series.Measures() {
		plots = append(plots, r.sweepPlot(series, measure))
	}
	return drawable(plots)
}

func (r *Report) sweepPlot(series *analysis.Series, measure metric.Metric) plot {
	swept := sweptName(series.Setting)
	x, places := sweepAxis(series)
	y, unit := scoreAxis(measure)
	y.Label, y.Ceiling = cmp.Or(when(measure == metric.StepsToTarget, measureText(series, measure)), y.Label), lossCeiling(measure, series.Tasks[0])
	p := plot{
		Chart:   chart.Chart{Title: series.Name + ": " + measure.Title() + " against " + x.Label, X: x, Y: y},
		subject: []string{series.Name, string(measure), "by", swept},
		caption: bandCaption + " A cross on the edge is where half of the seeds failed" + when(measure == metric.StepsToTarget, " or missed the target") + ".",
	}
	for _, label := range series.Labels() {
		var points []chart.Point
		for i, task := range series.Tasks {
			if row := task.Row(label); row != nil && row.Summary(measure).N > 0 {
				points = append(points, bandPoint(places[i], row.Summary(measure), unit))
			}
		}
		slices.SortFunc(points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
		if points != nil {
			p.Series = append(p.Series, chart.Series{Name: label, Style: r.styles[label], Shape: chart.Joined, Points: points})
		}
	}
	if measure == metric.StepsToTarget {
		p.Series = append(p.Series, perfectScaling(p.Series)...)
	}
	return p
}

// perfectScaling halves the steps at each doubling of the batch, from the lowest point at the smallest batch that has one.
func perfectScaling(all []chart.Series) []chart.Series {
	from, last := chart.Point{X: math.Inf(1)}, 0.0
	for _, series := range all {
		for _, point := range series.Points {
			last = max(last, point.X)
			if stats.Finite(point.Y) && cmp.Or(cmp.Compare(point.X, from.X), cmp.Compare(point.Y, from.Y)) < 0 {
				from = chart.Point{X: point.X, Y: point.Y}
			}
		}
	}
	if from.X >= last {
		return nil
	}
	return []chart.Series{{Name: "perfect scaling", Style: chart.Neutral, Points: []chart.Point{from, {X: last, Y: from.Y * from.X / last}}}}
}

// sweepAxis gives the axis of a series, and the place of each of its tasks.
func sweepAxis(series *analysis.Series) (axis chart.Axis, places []float64) {
	const mostMarks = 10
	var values []string
	for _, task := range series.Tasks {
		values = append(values, task.Sweep.Value)
		if number, err := strconv.ParseFloat(task.Sweep.Value, 64); err == nil && stats.Finite(number) {
			places = append(places, number)
		}
	}
	axis = choiceAxis(cmp.Or(series.Setting, "batch size"), values)
	if len(places) < len(values) {
		places = nil
		for _, mark := range axis.Marks {
			places = append(places, mark.At)
		}
		return axis, places
	}
	axis.Log = series.OfBatches() || spansDecades(places)
	for i := range axis.Marks {
		axis.Marks[i].At = places[i]
	}
	// Ticks at the values would crowd each other unless these are evenly spread, as batch sizes tend to be.
	if !series.OfBatches() || len(values) > mostMarks {
		axis.Marks = nil
	}
	return axis, places
}

// choiceAxis puts the choices at 0, 1, 2 and so on.
func choiceAxis(label string, choices []string) chart.Axis {
	axis := chart.Axis{Label: label}
	for i, choice := range choices {
		axis.Marks = append(axis.Marks, chart.Mark{At: float64(i), Label: choice})
	}
	return axis
}
