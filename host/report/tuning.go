package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/store"
)

const noiseMeaning = "Tuning noise is the share of the loss, or of the error rate, that better tuning might still take away. Comparisons allow for it."

// noiseKey ends the key of a table of comparisons.
func noiseKey(tasks ...*analysis.Task) string {
	return when(slices.ContainsFunc(tasks, tunesOn), " Intervals include tuning noise.")
}

// addWinners adds the table of what each row was given for tuning, what it chose, and how much better it might have chosen.
// It is of one task, or of all those of a series, and then swept heads a column of their values.
func addWinners(section *document.Section, name, swept string, tasks ...*analysis.Task) {
	if !slices.ContainsFunc(tasks, tunesOn) {
		return
	}
	table := document.Table{
		Caption: name + ", chosen on " + tasks[0].Metric.TunedOn().Title(),
		Subject: []string{name, "tuning"},
		Key:     noiseMeaning,
		Columns: []document.Column{
			textColumn(swept), textColumn("optimizer"), textColumn("winner"), numberColumn("score"), numberColumn("tuning noise"),
			numberColumn("budget"), numberColumn("spent"), numberColumn("trials"), numberColumn("failed"),
		},
	}
	length := commonLength(tasks[0])
	if length != (store.Length{}) && !slices.ContainsFunc(tasks, func(task *analysis.Task) bool { return commonLength(task) != length }) {
		table.Caption += " after " + lengthText(length)
	}
	for _, task := range tasks {
		value := "" // an empty column is dropped
		if swept != "" {
			value = task.Sweep.Value
		}
		for _, row := range task.All() {
			for _, line := range winnerLines(row) {
				table.Rows = append(table.Rows, append(plainCells(value), plainCells(line...)...))
			}
		}
	}
	section.Add(table)
}

func tunesOn(task *analysis.Task) bool {
	return slices.ContainsFunc(task.Ranked, (*analysis.Row).Tuned)
}

// winnerLines has one for each study's winner. The first also holds what is true of the whole row.
func winnerLines(row *analysis.Row) (lines [][]string) {
	whole := []string{
		figure.Absent, lengthText(row.Budget) + when(row.Studies() > 1, fmt.Sprintf(" × %d", row.Studies())),
		percent(row.SpentShare()), strconv.Itoa(len(row.Tuning)), strconv.Itoa(row.TuningFailures()),
	}
	switch {
	case len(row.Space) == 0 && row.NotApplicable != "":
		return nil
	case len(row.Space) == 0:
		return [][]string{{label(row), "not tuned", figure.Absent, figure.Absent, "none", figure.Absent, "0", "0"}}
	case row.Winner == nil && len(row.Final) == 0:
		return [][]string{append([]string{row.Label, "not yet chosen", figure.Absent}, whole...)}
	case row.Winner == nil:
		return [][]string{append([]string{row.Label, "none", figure.Absent}, whole...)}
	}
	if noise := row.TuningNoise(); noise > 0 {
		whole[0] = fmt.Sprintf("%.1f%%", 100*noise)
	}
	scores := row.TuningScores()
	for _, winner := range row.Winners() {
		trial := row.Tuning[winner]
		name := row.Label + when(row.Studies() > 1, fmt.Sprintf(", study %d", trial.Study+1))
		own := []string{name, pointText(row.Space, trial), figure.Absent}
		if trial.Result != nil {
			own[2] = figure.Value(row.Task.Metric.TunedOn(), scores[winner])
		}
		lines, whole = append(lines, append(own, whole...)), make([]string, len(whole))
	}
	return lines
}

func pointText(space []store.Dimension, trial store.Trial) string {
	var values []string
	settings := trial.Settings()
	for _, dimension := range space {
		values = append(values, dimension.Name+"="+settings[dimension.Name])
	}
	return strings.Join(values, " ")
}

// commonLength is that of the trials that chose the winners, or zero if the rows differ in it.
func commonLength(task *analysis.Task) store.Length {
	var lengths []store.Length
	for _, row := range task.All() {
		if row.Tuned() {
			lengths = append(lengths, row.TunedAt())
		}
	}
	if lengths = slices.Compact(lengths); len(lengths) == 1 {
		return lengths[0]
	}
	return store.Length{}
}
