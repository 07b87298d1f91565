package report

import (
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/stats"
)

// speedUpPlots set where each row ended beside where the baseline ends at each of its lengths.
func (r *Report) speedUpPlots(task *analysis.Task) []plot {
	if task.Ladder == nil {
		return nil
	}
	contended := slices.ContainsFunc(slices.Concat(task.Ranked, task.Ladder), (*analysis.Row).Contended)
	clock := "seconds on the optimizer's clock" + when(contended, " (contended)")
	return []plot{
		speedUpBars(task, contended),
		r.speedUpPlot(task, "steps", chart.Axis{Label: "steps of the whole run", Whole: true}, (*analysis.Row).StepsTaken),
		r.speedUpPlot(task, "time", chart.Axis{Label: clock}, (*analysis.Row).SecondsTaken),
	}
}

func speedUpBars(task *analysis.Task, contended bool) plot {
	bars := SpeedUps{Task: task.Name, Baseline: label(task.Row(task.Baseline)), AxisLabel: "speed-up to the same " + task.Metric.Title(), Contended: contended}
	stalled := false
	for _, row := range task.Ranked {
		if speedUp, ok := row.SpeedUp(); ok {
			bars.Rows = append(bars.Rows, SpeedUpRow{label(row), speedUp.Steps, speedUp.Seconds})
			stalled = stalled || speedUp.Stalled > 0
		}
	}
	return plot{
		Chart: bars.Chart(), subject: []string{task.Name, "speed-up"}, headline: findingHeadline,
		caption: "Bars are medians over seeds, whiskers their 95% confidence intervals (under six seeds, their range). Right of the dashed line is faster." +
			when(stalled, " The baseline's longest run was not always its best, so this is no measure of speed."),
	}
}

func (r *Report) speedUpPlot(task *analysis.Task, along string, x chart.Axis, effort func(*analysis.Row) stats.Summary) plot {
	y, unit := scoreAxis(task.Metric)
	y.Ceiling = lossCeiling(task.Metric, task)
	p := plot{
		Chart:   chart.Chart{Title: task.Name + ": last " + task.Metric.Title() + " against " + along, X: x, Y: y},
		subject: []string{task.Name, "speed-up", along},
		caption: "Each dot is the median end of whole runs. The line joins those of " + task.Baseline + ", and a row that is faster lies to its left.",
	}
	rows := task.Ranked
	if base := task.Row(task.Baseline); !slices.Contains(rows, base) { // the plot says nothing without it
		rows = append(slices.Clone(rows), base)
	}
	for _, row := range rows {
		runs, shape := []*analysis.Row{row}, chart.Dots
		if row.Label == task.Baseline {
			runs, shape = task.Ladder, chart.Joined
		}
		var ends []chart.Point
		for _, run := range runs {
			if taken := effort(run); taken.N > 0 && len(run.Results) > 0 {
				ends = append(ends, bandPoint(taken.Median, run.Summary(task.Metric), unit))
			}
		}
		p.add(r, row, shape, ends)
	}
	return p
}
