package report

import (
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/surrogate"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/internal/finite"
)

func (r *Report) tuningPlots(task *analysis.Task) []plot {
	plots := []plot{r.budgetPlot(task)}
	for _, row := range task.Ranked {
		plots = append(plots, r.responsePlots(row)...)
	}
	return plots
}

// budgetPlot shows what a smaller tuning budget would have found.
func (r *Report) budgetPlot(task *analysis.Task) plot {
	y, unit := scoreAxis(task.Metric.TunedOn())
	y.Label = "best " + y.Label
	p := plot{
		Chart:   chart.Chart{Title: task.Name + ": best result against the tuning budget", X: chart.Axis{Label: "budget spent, in full runs"}, Y: y},
		subject: []string{task.Name, "tuning"},
		caption: "The best of the settings tried so far, as a model of all the trials scores them in the longest runs. " +
			"A line that is still improving at the right would gain from a larger budget.",
	}
	for _, row := range task.Ranked {
		spent, best := row.Progress()
		for i := range best {
			best[i] *= unit
		}
		p.add(r, row, chart.Stairs, pointsOf(spent, best))
	}
	return p
}

// responsePlots has one for each of a row's hyperparameters, all on one scale, so that the steepest matters most.
func (r *Report) responsePlots(row *analysis.Row) (plots []plot) {
	var span []float64
	for dimension := range row.Space {
		if p := r.responsePlot(row, dimension); len(p.Series) > 0 {
			plots, span = append(plots, p), append(span, heights(p.Series[0])...)
		}
	}
	for i := range plots {
		plots[i].Y.Span = span
	}
	return plots
}

func (r *Report) responsePlot(row *analysis.Row, index int) plot {
	dimension := row.Space[index]
	y, unit := scoreAxis(row.Task.Metric.TunedOn())
	p := plot{
		Chart:   chart.Chart{Title: label(row), X: chart.Axis{Label: dimension.Name, Log: dimension.Log}, Y: y, Small: true},
		subject: []string{row.Task.Name, "sensitivity", row.Label, dimension.Name},
	}
	values, estimates := row.Response(index)
	if values == nil {
		return p
	}
	curve := chart.Series{Style: r.styles[row.Label], Shape: chart.Line, Bare: true}
	if dimension.Values != nil {
		curve.Shape = chart.Joined
	}
	if dimension.Choice {
		p.X = choiceAxis(dimension.Name, dimension.Values)
	}
	for i, e := range estimates {
		if e.Fails {
			e = surrogate.Estimate{Score: analysis.Direction(row.Task.Metric).Worst()}
		}
		curve.Points = append(curve.Points, chart.Point{X: values[i], Y: unit * e.Score, Low: unit * min(e.Best, e.Worst), High: unit * max(e.Best, e.Worst)})
	}
	winner := chart.Point{X: placeOn(dimension, row.Tuning[*row.Winner]), Y: unit * row.Expected(*row.Winner)}
	failed := chart.Series{Style: curve.Style, Shape: chart.Dots}
	for i, score := range row.TuningScores() {
		if trial := row.Tuning[i]; trial.Result != nil && !finite.Is(score) {
			failed.Points = append(failed.Points, chart.Point{X: placeOn(dimension, trial), Y: score})
		}
	}
	p.Series = []chart.Series{curve, failed, {Shape: chart.Rings, Points: []chart.Point{winner}}}
	return p
}

func placeOn(dimension store.Dimension, trial store.Trial) float64 {
	if dimension.Choice {
		return float64(slices.Index(dimension.Values, trial.Choices[dimension.Name]))
	}
	return trial.Point[dimension.Name]
}
