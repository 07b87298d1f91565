package report

import (
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// addSpeedUps adds the table of each row's speed-up over the baseline, and that of the runs which measure it.
func (r *Report) addSpeedUps(section *document.Section, task *analysis.Task) {
	ladder := task.Ladder
	if ladder == nil {
		return
	}
	table := document.Table{
		Caption: fmt.Sprintf("Speed-up over %s, to the same %s", label(task.Row(task.Baseline)), task.Metric.Title()),
		Subject: []string{task.Name, "speed-up"},
		Key:     "Each seed's speed-up is interpolated between its runs of " + task.Baseline + " at several lengths." + noiseKey(task),
		Columns: []document.Column{textColumn("optimizer"), numberColumn("in steps"), numberColumn("in time")},
	}
	for _, row := range task.Ranked {
		if speedUp, ok := row.SpeedUp(); ok {
			contended := when(row.Contended() || slices.ContainsFunc(ladder, (*analysis.Row).Contended), figure.Contended)
			table.Rows = append(table.Rows, []document.Cell{
				labelCell(section, row), bracketCell(section, speedUp.Steps, rangeNotes(speedUp, task.Baseline)...), bracketCell(section, speedUp.Seconds, contended),
			})
		}
	}
	section.Add(table)
	section.Add(r.ladderTable(section, task, ladder))
}

func rangeNotes(speedUp analysis.SpeedUp, baseline string) []string {
	const bounded = "outside the range: on %s it ended %s of %s, which only bounds the speed-up"
	return []string{
		when(speedUp.Above > 0, fmt.Sprintf(bounded, figure.Count(speedUp.Above, "seed"), "better than every run", baseline)),
		when(speedUp.Below > 0, fmt.Sprintf(bounded, figure.Count(speedUp.Below, "seed"), "worse than the shortest run", baseline)),
		when(speedUp.Stalled > 0, fmt.Sprintf("no measure of speed: on %s the longest run of %s was not its best, as when it overfits",
			figure.Count(speedUp.Stalled, "seed"), baseline)),
	}
}

// bracketCell is a median, or as much as is known of it, with its interval.
func bracketCell(section *document.Section, bracket analysis.Bracket, notes ...string) document.Cell {
	if bracket.Failed() {
		return document.Cell{Text: "failed", Tone: document.Bad}
	}
	return figure.SpeedUp(bracket).Cell(section, append(notes, fewSeeds(bracket.Interval()))...)
}

func (r *Report) ladderTable(section *document.Section, task *analysis.Task, ladder []*analysis.Row) document.Table {
	table := document.Table{
		Caption: task.Baseline + " at each length, with its own tuning and its whole schedule",
		Subject: []string{task.Name, "lengths"},
		Key:     tuningKey(task),
		Columns: []document.Column{
			textColumn("optimizer"), numberColumn("steps"), numberColumn(task.Metric.Title()), numberColumn("time"), textColumn("trials"),
		},
	}
	if !r.tunes() {
		table.Caption = task.Baseline + " at each length, with its whole schedule"
	}
	for _, row := range ladder {
		steps := figure.Absent
		if taken := row.StepsTaken(); taken.N > 0 {
			steps = figure.Value(metric.StepsToTarget, taken.Median)
		}
		table.Rows = append(table.Rows, []document.Cell{
			labelCell(section, row, r.rowNotes(row)...), section.Cell(steps), summaryCell(section, row, task.Metric),
			figure.Spread(metric.SecondsToTarget, row.SecondsTaken()).Cell(section, when(row.Contended(), figure.Contended)), trialsCell(section, row),
		})
	}
	return table
}
