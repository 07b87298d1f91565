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
func (a *app) dryRun(ctx context.Context, planned *study.Study, executor study.Local, onCluster bool) error {
	if onCluster {
		executor.Jobs = 1
	}
	forecasts, err := planned.Forecast(ctx, executor)
	if err != nil {
		return err
	}
	var section document.Section
	table := document.Table{Columns: []document.Column{
		{Title: "task"}, {Title: "optimizer"}, {Title: "tuning trials"}, {Title: "final trials"},
		{Title: "time/step", Numeric: true}, {Title: "time", Numeric: true},
	}}
	trials, seconds, untimed := 0, 0.0, false
	for _, f := range forecasts {
		pace, total := section.Cell(figure.Absent), section.Cell(figure.Absent)
		switch {
		case f.NotApplicable != "":
			total = section.Cell("n/a", f.NotApplicable)
		case f.Failure != "":
			total, untimed = section.Cell("unknown", f.Failure), true
		case f.Seconds > 0:
			pace, total = section.Cell(figure.Value(metric.TimePerStep, f.TimePerStep)), section.Cell(roughly(f.Seconds))
		}
		table.Rows = append(table.Rows, []document.Cell{
			section.Cell(f.Task), section.Cell(f.Row), section.Cell(workloadText(f.Tuning)), section.Cell(workloadText(f.Final)), pace, total,
		})
		trials, seconds = trials+f.Tuning.Trials+f.Final.Trials, seconds+f.Seconds
	}
	section.Add(table)
	total := fmt.Sprintf("About %s to run, in %s", figure.Count(trials, "trial"), timeText(seconds, untimed))
	switch {
	case trials == 0:
		total = "Nothing to run: the folder has every trial"
	case onCluster:
		total += " if they ran one after another on this machine"
	}
	section.Lists = []document.List{{Title: total + "."}}
	return document.WriteTerminal(a.stdout, []document.Section{section})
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
