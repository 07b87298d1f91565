package report

import (
	"cmp"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/store"
)

// probePlots show one proximal step on the first seed: the predictions, and their change.
func (r *Report) probePlots(task *analysis.Task) []plot {
	predictions := plot{
		Chart:   chart.Chart{Title: task.Name + ": one proximal step", X: chart.Axis{Label: "input"}, Y: chart.Axis{Label: "prediction"}},
		subject: []string{task.Name, "proximal-step"},
		caption: "The model's predictions before and after one step on the ringed example, for one seed.",
	}
	changes := plot{
		Chart:    chart.Chart{Title: task.Name + ": what the step changed", X: chart.Axis{Label: "input"}, Y: chart.Axis{Label: "change of prediction"}},
		subject:  []string{task.Name, "proximal-change"},
		headline: findingHeadline,
		caption:  "The same step, as the predictions after it less those before.",
	}
	var first *store.Result
	for _, stored := range task.Rows {
		for _, result := range task.Row(stored.Label).Results {
			if result.Probe == nil || first != nil && result.Key.Seed != first.Key.Seed {
				continue
			}
			first = cmp.Or(first, result)
			predictions.add(r, task.Row(stored.Label), chart.Line, pointsOf(result.Probe.X, result.Probe.After))
			changes.add(r, task.Row(stored.Label), chart.Line, pointsOf(result.Probe.X, result.Probe.Change()))
		}
	}
	if first == nil {
		return nil
	}
	probe := first.Probe
	predictions.Series = append(predictions.Series,
		chart.Series{Name: "before the step", Style: chart.Neutral, Points: pointsOf(probe.X, probe.Before)},
		chart.Series{Name: "the example", Style: chart.Neutral, Shape: chart.Rings, Points: []chart.Point{{X: probe.ExampleX, Y: probe.ExampleY}}},
	)
	return []plot{predictions, changes}
}
