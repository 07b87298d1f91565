package report

import (
	"encoding/csv"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// CSVTable names one of the tables that a report has for other programs.
type CSVTable string

// The tables. Each has one header line, and one line for each observation.
const (
	SummaryTable CSVTable = "summary" // each optimizer on each task
	CurvesTable  CSVTable = "curves"  // each value along each final trial
	TrialsTable  CSVTable = "trials"  // each trial, tuning or final
)

// CSVTables lists the names of the tables.
func CSVTables() []string {
	return []string{string(SummaryTable), string(CurvesTable), string(TrialsTable)}
}

// Check refuses a table that does not exist.
func (t CSVTable) Check() error {
	if !slices.Contains(CSVTables(), string(t)) {
		return usage.Unknown("table", string(t), CSVTables())
	}
	return nil
}

// WriteCSV writes one of the tables.
func (r *Report) WriteCSV(w io.Writer, table CSVTable) error {
	if err := table.Check(); err != nil {
		return err
	}
	lines := map[CSVTable]iter.Seq[[]string]{SummaryTable: r.summaryLines, CurvesTable: r.curveLines, TrialsTable: r.trialLines}
	out := csv.NewWriter(w)
	for line := range lines[table] {
		if err := out.Write(line); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// rows yields every row of every task, the best first. Reruns come last.
func (r *Report) rows(yield func(*analysis.Row) bool) {
	for _, task := range r.study.Tasks {
		for _, row := range task.All() {
			if !yield(row) {
				return
			}
		}
	}
}

// summaryLines has the same columns for every run.
func (r *Report) summaryLines(yield func([]string) bool) {
	header := []string{"task", "optimizer", "rank", "metric", "steps", "ok", "diverged", "crashed", "timeout", "missing"}
	for _, measure := range rowMetrics {
		header = append(header, summaryColumns(measure)...)
	}
	header = append(header, "target", "baseline")
	header = append(header, summaryColumns("difference")...)
	header = append(header, "settings", "not_applicable", "notes", "tuning_budget", "time_budget", "batch", "sweep_task", "sweep_setting", "sweep_value")
	header = slices.Concat(header, bracketColumns("speed_up_steps"), bracketColumns("speed_up_seconds"), []string{"untuned", "lacks", "differing_settings"})
	if !yield(header) {
		return
	}
	for _, task := range r.study.Tasks {
		differing := analysis.DifferingSettings(task.StoredRows())
		for i, row := range task.All() {
			if !yield(r.summaryLine(row, i+1, differing)) {
				return
			}
		}
	}
}

func (r *Report) summaryLine(row *analysis.Row, rank int, differing []analysis.Setting) []string {
	task := row.Task
	line := []string{csvText(task.Name), csvText(row.Label), strconv.Itoa(rank), csvText(string(task.Metric)), csvCount(row.StepsTaken().Median)}
	for _, status := range append([]store.Status{store.OK}, failures...) {
		line = append(line, strconv.Itoa(row.Counts[status]))
	}
	line = append(line, strconv.Itoa(row.Missing))
	for _, measure := range rowMetrics {
		line = append(line, csvSummary(row.Summary(measure))...)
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
	line = append(line, csvText(settingsText(row)), csvText(row.NotApplicable), csvText(strings.Join(r.allNotes(row), " | ")))
	line = append(line, csvNumber(row.TuningBudget()), when(task.TimeBudget > 0, csvNumber(task.TimeBudget)), csvCount(float64(task.Batch)))
	sweep := make([]string, 3)
	if task.Sweep != nil {
		sweep = []string{csvText(task.Sweep.Of), csvText(sweptName(task.Sweep.Setting)), csvSetting(task.Sweep.Value)}
	}
	speedUp, _ := row.SpeedUp()
	return slices.Concat(line, sweep, csvBracket(speedUp.Steps), csvBracket(speedUp.Seconds), []string{
		strconv.FormatBool(row.RunsUntuned()), csvText(strings.Join(row.Lacks, ",")), csvText(ownValues(row, differing)),
	})
}

// ownValues are a row's values of the settings, as "key=value,…".
func ownValues(row *analysis.Row, settings []analysis.Setting) string {
	var pairs []string
	for _, setting := range settings {
		if value, ok := setting.Of(row.Label); ok {
			pairs = append(pairs, setting.Name+"="+value)
		}
	}
	return strings.Join(pairs, ",")
}

func bracketColumns(name metric.Metric) []string {
	return append(summaryColumns(name), string(name)+"_least", string(name)+"_most")
}

// csvBracket leaves the median empty if only its bounds are known, so that no bound is taken for a measurement.
func csvBracket(bracket analysis.Bracket) []string {
	if bracket.Least.N == 0 {
		return make([]string, 5)
	}
	least, most := bracket.Least.Median, bracket.Most.Median
	cells := append(csvSummary(bracket.Interval()), csvNumber(least), csvNumber(most))
	cells[0] = when(least == most, cells[0])
	return cells
}

// settingsText is the row as a value of --opt.
func settingsText(row *analysis.Row) string {
	return spec.Spec{Name: row.Optimizer, Settings: row.Settings}.String()
}

func summaryColumns(name metric.Metric) []string {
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

// csvCount leaves zero empty, for a count that is not known.
func csvCount(count float64) string { return when(count > 0, strconv.FormatFloat(count, 'f', 0, 64)) }

// csvSetting keeps a number a number, even if it starts with a minus.
func csvSetting(value string) string {
	if number, err := strconv.ParseFloat(value, 64); err == nil && stats.Finite(number) {
		return csvNumber(number)
	}
	return csvText(value)
}

// formulaStart also looks after a semicolon, where spreadsheets in many countries start a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@＝＋－＠])`)

// csvText puts an apostrophe before what a spreadsheet would run as a formula.
func csvText(text string) string {
	return formulaStart.ReplaceAllString(document.Printable(text), "$1'$2")
}
