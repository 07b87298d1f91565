package main

import (
	"context"
	"fmt"

	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/study"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// dryRun prints the trials that a run would do, and how long they should take.
func (r *runner) dryRun(ctx context.Context) error {
	forecasts, err := r.forecast(ctx)
	if err != nil {
		return err
	}
	var section document.Section
	table := document.Table{Columns: []document.Column{
		{Title: "task"}, {Title: "optimizer"}, {Title: "tuning trials"}, {Title: "final trials"},
		{Title: "time/step", Numeric: true}, {Title: "time", Numeric: true},
	}}
	for _, f := range forecasts {
		pace, total := section.Cell(figure.Absent), section.Cell(figure.Absent)
		switch {
		case f.NotApplicable != "":
			total = section.Cell("n/a", f.NotApplicable)
		case f.Failure != "":
			total = section.Cell("unknown", f.Failure)
		case f.Seconds > 0:
			pace, total = section.Cell(figure.Value(metric.TimePerStep, f.TimePerStep)), section.Cell(roughly(f.Seconds))
		}
		table.Rows = append(table.Rows, []document.Cell{
			section.Cell(f.Task), section.Cell(f.Row), section.Cell(workloadText(f.Tuning)), section.Cell(workloadText(f.Final)), pace, total,
		})
	}
	section.Add(table)
	section.Lists = []document.List{{Title: r.total(forecasts)}}
	return document.WriteTerminal(r.app.stdout, []document.Section{section})
}

func (r *runner) forecast(ctx context.Context) ([]study.Forecast, error) {
	executor := r.local
	if r.flags.Remote {
		executor.Jobs = 1
	}
	return r.study.Forecast(ctx, executor)
}

// total sums the forecasts up in a sentence.
func (r *runner) total(forecasts []study.Forecast) string {
	trials, seconds, untimed := 0, 0.0, false
	for _, f := range forecasts {
		trials, seconds, untimed = trials+f.Tuning.Trials+f.Final.Trials, seconds+f.Seconds, untimed || f.Failure != ""
	}
	if trials == 0 {
		return "Nothing to run: the folder has every trial."
	}
	total := fmt.Sprintf("About %s to run, in %s", figure.Count(trials, "trial"), timeText(seconds, untimed))
	if r.flags.Remote {
		total += " if they ran one after another on this machine"
	}
	return total + "."
}

func workloadText(w study.Workload) string {
	switch {
	case w.Trials == 0:
		return "none"
	case w.Seconds > 0:
		return fmt.Sprintf("%d (%s in all)", w.Trials, roughly(w.Seconds))
	}
	return fmt.Sprintf("%d (%s in all)", w.Trials, figure.Count(w.Steps, "step"))
}

// timeText is a guess at a length of time, or a bound where some of the work has not been timed.
func timeText(seconds float64, atLeast bool) string {
	if atLeast {
		return "at least " + roughly(seconds)
	}
	return "about " + roughly(seconds)
}

// roughly keeps no more digits than a guess deserves.
func roughly(seconds float64) string {
	switch {
	case seconds >= 100*60:
		return fmt.Sprintf("%.1f h", seconds/3600)
	case seconds >= 100:
		return fmt.Sprintf("%.0f min", seconds/60)
	case seconds >= 10:
		return fmt.Sprintf("%.0f s", seconds)
	}
	return fmt.Sprintf("%.1f s", seconds)
}
