package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

// familyPlots draw all of a family's series together, then those of each optimizer, and then each series alone.
func (r *Report) familyPlots(family analysis.Family) (plots []plot) {
	labels, score := family.Labels(), family[0].Tasks[0].Metric
	if len(family) > 1 {
		plots = append(plots, r.sweepPlot(family, labels, score))
	}
	if len(family) > 1 && len(labels) > 1 {
		for _, label := range labels {
			p := r.sweepPlot(family, []string{label}, score)
			p.subject = append(p.subject, label)
			plots = append(plots, p)
		}
	}
	for _, series := range family {
		for _, measure := range series.Measures() {
			plots = append(plots, r.sweepPlot(analysis.Family{series}, series.Labels(), measure))
		}
	}
	if plots = drawable(plots); len(plots) > 0 {
		plots[0].headline = findingHeadline
	}
	return plots
}

// sweepPlot has a curve for each of the labels on each series.
func (r *Report) sweepPlot(family analysis.Family, labels []string, measure metric.Metric) plot {
	first, isCost := family[0], measure == metric.StepsToTarget
	x, places := sweepAxis(family)
	y, unit := scoreAxis(measure)
	y.Label = cmp.Or(when(isCost, measureText(first, measure)), y.Label)
	p := plot{
		Chart:   chart.Chart{Title: measure.Title() + " against " + x.Label, X: x, Y: y},
		subject: []string{"sweep", string(measure), "by", sweptName(first.Setting)},
		caption: bandCaption + " A cross at the edge is where half of the seeds failed" + when(isCost, " or missed the target") + ".",
	}
	if len(family) == 1 {
		p.Title, p.subject[0] = first.Name+": "+p.Title, first.Name
	} else if len(labels) == 1 {
		p.Title = figure.Label(labels[0], untunedOnAny(family.Tasks(), labels[0])) + ": " + p.Title
	}

	optima := chart.Series{Name: "best " + x.Label, Style: chart.Neutral, Shape: chart.Rings}
	for _, label := range labels {
		for i, series := range family {
			curve := chart.Series{
				Name: figure.Label(label, untunedOnAny(series.Tasks, label)), Style: r.styles[label], Variant: chart.Variant{Index: i, Of: len(family)},
				Shape: chart.Joined, Points: sweepPoints(series, label, measure, places, unit),
			}
			if len(family) > 1 {
				curve.Name = when(len(labels) > 1, curve.Name+", ") + series.Name
			}
			if curve.Points != nil {
				p.Series = append(p.Series, curve)
			}
			if best := series.Optimum(label); !isCost && best.Found() {
				optima.Points = append(optima.Points, chart.Point{X: places[best.Task.Sweep.Value], Y: unit * best.Summary(measure).Median})
			}
			p.Y.Ceiling = max(p.Y.Ceiling, lossCeiling(measure, series.Tasks[0]))
		}
	}
	if isCost {
		p.Series = append(p.Series, perfectScaling(p.Series)...)
	} else if optima.Points != nil {
		p.Series = append(p.Series, optima)
	}
	return p
}

func sweepPoints(series *analysis.Series, label string, measure metric.Metric, places map[string]float64, unit float64) (points []chart.Point) {
	for _, task := range series.Tasks {
		if row := task.Row(label); row != nil && row.Summary(measure).N > 0 {
			points = append(points, bandPoint(places[task.Sweep.Value], row.Summary(measure), unit))
		}
	}
	slices.SortFunc(points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	return points
}

// perfectScaling halves the steps at each doubling of the batch, from the lowest point at the smallest batch that has one.
func perfectScaling(all []chart.Series) []chart.Series {
	from, last := chart.Point{X: math.Inf(1)}, 0.0
	for _, series := range all {
		for _, point := range series.Points {
			last = max(last, point.X)
			if finite.Is(point.Y) && cmp.Or(cmp.Compare(point.X, from.X), cmp.Compare(point.Y, from.Y)) < 0 {
				from = chart.Point{X: point.X, Y: point.Y}
			}
		}
	}
	if from.X >= last {
		return nil
	}
	return []chart.Series{{Name: "perfect scaling", Style: chart.Neutral, Points: []chart.Point{from, {X: last, Y: from.Y * from.X / last}}}}
}

// sweepAxis gives the axis of a family, and the place of each value on it.
func sweepAxis(family analysis.Family) (axis chart.Axis, places map[string]float64) {
	const mostMarks = 10
	var values []string
	var numbers []float64
	for _, task := range family.Tasks() {
		if value := task.Sweep.Value; !slices.Contains(values, value) {
			values = append(values, value)
			if number, err := strconv.ParseFloat(value, 64); err == nil && finite.Is(number) {
				numbers = append(numbers, number)
			}
		}
	}
	axis, places = choiceAxis(cmp.Or(family[0].Setting, "batch size"), values), map[string]float64{}
	if len(numbers) == len(values) {
		axis.Named, axis.Log = false, family[0].OfBatches() || spansDecades(numbers)
		for i := range axis.Marks {
			axis.Marks[i].At = numbers[i]
		}
	}
	for _, mark := range axis.Marks {
		places[mark.Label] = mark.At
	}
	// Ticks at the values would crowd each other unless these are evenly spread, as batch sizes tend to be.
	if !axis.Named && (!family[0].OfBatches() || len(values) > mostMarks) {
		axis.Marks = nil
	}
	return axis, places
}

// choiceAxis puts the choices at 0, 1, 2 and so on.
func choiceAxis(label string, choices []string) chart.Axis {
	axis := chart.Axis{Label: label, Named: true}
	for i, choice := range choices {
		axis.Marks = append(axis.Marks, chart.Mark{At: float64(i), Label: choice})
	}
	return axis
}
