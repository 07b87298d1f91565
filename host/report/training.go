package report

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

const (
	bandCaption = "Lines are medians over seeds, bands their 95% confidence intervals (under six seeds, their range)."
	// A plugin can record any number of curves. The CSV has all of them.
	mostCurvePlots = 24
)

// trainingPlots follow the scores, and what the optimizers recorded, along training.
func (r *Report) trainingPlots(task *analysis.Task) []plot {
	var plots []plot
	if task.Steps > 1 {
		plots = append(plots, r.scorePlot(task, metric.TrainLoss, false), r.scorePlot(task, metric.TrainLoss, true))
		if task.Metric != metric.TrainLoss {
			plots = append(plots, r.scorePlot(task, task.Metric, false))
		}
		if task.Metric != metric.TrainLoss && task.TimeBudget > 0 {
			plots = append(plots, r.scorePlot(task, task.Metric, true))
		}
	}
	names := task.Curves()
	for _, name := range names[:min(len(names), mostCurvePlots)] {
		plots = append(plots, r.curvePlot(task, name))
	}
	return plots
}

// stepsAxis is logarithmic under a time budget, in which one row may take a hundred times the steps of another.
func stepsAxis(task *analysis.Task) chart.Axis {
	return chart.Axis{Label: "steps", Whole: true, Log: task.TimeBudget > 0}
}

// follow draws the median of each row's ended trials, and each running trial by itself.
func (p *plot) follow(r *Report, task *analysis.Task, points func(...*store.Result) []chart.Point) {
	for _, row := range task.Ranked {
		name := label(row) + " (running)"
		for _, running := range row.Running {
			if series := p.add(r, row, chart.Line, points(running)); series != nil {
				series.Name, series.Provisional, name = name, true, ""
			}
		}
		if series := p.add(r, row, chart.Line, points(row.Results...)); series != nil && row.Failed(task.Metric) {
			series.Name += " (failed)"
		}
	}
}

func (p *plot) followCurve(r *Report, task *analysis.Task, curveOf func(*store.Result) store.Curve) {
	p.follow(r, task, func(results ...*store.Result) []chart.Point {
		return bandPoints(analysis.FollowCurve(curveOf, results...), 1, false)
	})
}

const trainingCaption = bandCaption + " A line ends where half of the seeds have failed."

// scorePlot shows a score along training, against steps or against time.
func (r *Report) scorePlot(task *analysis.Task, score metric.Metric, timed bool) plot {
	y, unit := scoreAxis(score)
	x, along := stepsAxis(task), "steps"
	if timed {
		x, along = chart.Axis{Label: "seconds on the optimizer's clock", Log: task.TimeBudget == 0}, "time"
	}
	p := plot{
		Chart:   chart.Chart{Title: task.Name + ": " + score.Title() + " against " + along, X: x, Y: y, SkipsStart: true},
		subject: []string{task.Name, string(score), along},
		caption: trainingCaption,
	}
	if score == task.Metric && timed == (task.TimeBudget > 0) {
		p.headline = curvesHeadline
	}
	if timed && slices.ContainsFunc(task.Ranked, (*analysis.Row).Contended) {
		p.X.Label += " (contended)"
	}
	p.follow(r, task, func(results ...*store.Result) []chart.Point {
		return bandPoints(analysis.FollowScore(score, results...), unit, timed)
	})
	p.Y.Ceiling = lossCeiling(score, task)
	p.Y.Log = p.Y.Log && !goesNegative(score, task)
	return p
}

// goesNegative may be true of a user's own loss, such as a density's.
func goesNegative(score metric.Metric, task *analysis.Task) bool {
	return slices.ContainsFunc(task.Results(), func(result *store.Result) bool {
		return slices.ContainsFunc(result.History.Scores[score], func(value float64) bool { return value < 0 })
	})
}

// lossCeiling is ten times the highest first loss, past which a curve has only blown up. An accuracy has none.
func lossCeiling(score metric.Metric, task *analysis.Task) float64 {
	start := 0.0
	for _, result := range task.Begun() {
		if scores := result.History.Scores[score]; len(scores) > 0 && !score.IsAccuracy() {
			start = max(start, scores[0])
		}
	}
	return 10 * start
}

func bandPoints(moments []analysis.Moment, unit float64, timed bool) []chart.Point {
	points := make([]chart.Point, len(moments))
	for i, moment := range moments {
		points[i] = bandPoint(float64(moment.Step), moment.Summary, unit)
		if timed {
			points[i].X = moment.Seconds
		}
	}
	return points
}

func bandPoint(x float64, summary stats.Summary, unit float64) chart.Point {
	return chart.Point{X: x, Y: unit * summary.Median, Low: unit * summary.Low, High: unit * summary.High}
}

// curvePlot shows one of the values that optimizers record.
func (r *Report) curvePlot(task *analysis.Task, name string) plot {
	p := plot{
		Chart:   chart.Chart{Title: task.Name + ": " + name, X: stepsAxis(task), Y: chart.Axis{Label: name}},
		subject: []string{task.Name, "curve", name},
		caption: trainingCaption,
	}
	p.followCurve(r, task, func(result *store.Result) store.Curve { return result.Curves[name] })
	p.Y.Log = spansDecades(heights(p.Series...))
	if name == "lr" {
		p.Title, p.Y, p.subject = task.Name+": learned rates", chart.Axis{Label: "learning rate", Log: true}, []string{task.Name, "rates"}
	}
	return p
}

func heights(all ...chart.Series) (values []float64) {
	for _, series := range all {
		for _, point := range series.Points {
			values = append(values, point.Y)
		}
	}
	return values
}

// spansDecades reports whether the finite values call for a logarithmic axis.
func spansDecades(values []float64) bool {
	low, high := math.Inf(1), 0.0
	for _, value := range values {
		if finite.Is(value) {
			low, high = min(low, value), max(high, value)
		}
	}
	return low > 0 && high >= 10*low
}
