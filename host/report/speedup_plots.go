package report

import (
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/stats"
)

// speedUpPlots set where each row ended beside where the baseline ends at each of its lengths.
func (r *Report) speedUpPlots(task *analysis.Task) []plot {
	if task.Ladder() == nil {
		return nil
	}
	contended := slices.ContainsFunc(slices.Concat(task.Ranked, task.Reruns), (*analysis.Row).Contended)
	clock := "seconds on the optimizer's clock" + when(contended, " (contended)")
	return []plot{
		r.speedUpPlot(task, "steps", chart.Axis{Label: "steps of the whole run", Whole: true}, (*analysis.Row).StepsTaken),
		r.speedUpPlot(task, "time", chart.Axis{Label: clock}, (*analysis.Row).SecondsTaken),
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
	for _, row := range task.Ranked {
		runs, shape := []*analysis.Row{row}, chart.Dots
		if row.Label == task.Baseline {
			runs, shape = task.Ladder(), chart.Joined
		}
		var ends []chart.Point
		for _, run := range runs {
			if taken := effort(run); taken.N > 0 && len(run.Results) > 0 {
				ends = append(ends, bandPoint(taken.Median, run.Summary(task.Metric), unit))
			}
		}
		p.add(r, row.Label, shape, ends)
	}
	return p
}
