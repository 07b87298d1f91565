package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/spec"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite"
)

// writeCSV writes a line for each row, with the same columns for every run.
func (r *Report) writeCSV(w io.Writer) error {
	header := []string{"task", "optimizer", "rank", "metric", "steps", "ok", "diverged", "crashed", "timeout", "missing"}
	for _, metric := range rowMetrics {
		header = append(header, summaryColumns(metric)...)
	}
	header = append(header, "target", "baseline")
	header = append(header, summaryColumns("difference")...)
	header = append(header, "settings", "not_applicable", "notes")

	lines := [][]string{header}
	for _, task := range r.study.Tasks {
		for i, row := range task.Ranked {
			lines = append(lines, csvLine(row, i+1))
		}
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func csvLine(row *analysis.Row, rank int) []string {
	task := row.Task
	line := []string{csvText(task.Name), csvText(row.Label), strconv.Itoa(rank), csvText(string(task.Metric)), strconv.Itoa(task.Steps)}
	for _, status := range append([]store.Status{store.OK}, failures...) {
		line = append(line, strconv.Itoa(row.Counts[status]))
	}
	line = append(line, strconv.Itoa(row.Missing))
	for _, metric := range rowMetrics {
		line = append(line, csvSummary(row.Summary(metric))...)
	}

	target := ""
	if task.Goal != nil {
		target = csvNumber(*task.Goal)
	}
	var difference stats.Summary
	if base := task.Row(task.Baseline); base != nil && base != row {
		difference = row.DifferenceFrom(base)
	}
	line = append(line, target, csvText(task.Baseline))
	line = append(line, csvSummary(difference)...)
	return append(line, csvText(settingsText(row)), csvText(row.NotApplicable), csvText(strings.Join(allNotes(row), " | ")))
}

// settingsText is the row as a value of --opt.
func settingsText(row *analysis.Row) string {
	return spec.Spec{Name: row.Optimizer, Settings: row.Settings}.String()
}

func summaryColumns(name suite.Metric) []string {
	return []string{string(name), string(name) + "_low", string(name) + "_high"}
}

func csvSummary(summary stats.Summary) []string {
	if summary.N == 0 {
		return make([]string, 3)
	}
	return []string{csvNumber(summary.Median), csvNumber(summary.Low), csvNumber(summary.High)}
}

// csvNumber leaves an infinity empty: a spreadsheet would take "+Inf" for a formula.
func csvNumber(value float64) string {
	return when(stats.Finite(value), strconv.FormatFloat(value, 'g', -1, 64))
}

// formulaStart also looks after a semicolon, where spreadsheets in many countries start a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@＝＋－＠])`)

// csvText puts an apostrophe before what a spreadsheet would run as a formula.
func csvText(text string) string {
	return formulaStart.ReplaceAllString(document.Printable(text), "$1'$2")
}
