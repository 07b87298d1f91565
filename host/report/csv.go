package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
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
	WatchTable   CSVTable = "watch"   // each value that was watched
)

// CSVTables lists the names of the tables.
func CSVTables() []string {
	return usage.Texts([]CSVTable{SummaryTable, CurvesTable, TrialsTable, WatchTable})
}

// Check refuses a table that does not exist.
func (t CSVTable) Check() error { return usage.Among("table", CSVTables(), string(t)) }

// WriteCSV writes one of the tables.
func (r *Report) WriteCSV(w io.Writer, table CSVTable) error {
	if err := table.Check(); err != nil {
		return err
	}
	switch table {
	case CurvesTable:
		return writeCSV(w, curveColumns, r.study.Rows(), curveReadings)
	case WatchTable:
		return writeCSV(w, watchColumns, r.study.Rows(), watchReadings)
	case TrialsTable:
		return writeCSV(w, r.trialColumns(), r.study.Rows(), trialsOf)
	}
	return writeCSV(w, r.summaryColumns(), r.study.Tasks, summariesOf)
}

// column is a CSV column's name, and how it reads its cell off a line's record.
type column[Record any] struct {
	name string
	cell func(Record) string
}

// writeCSV asks for the records of one part at a time, since all of a run's curves can be large.
func writeCSV[Part, Record any](w io.Writer, columns []column[Record], parts []Part, recordsOf func(Part) []Record) error {
	out, line := csv.NewWriter(w), make([]string, len(columns))
	for i, column := range columns {
		line[i] = csvText(column.name)
	}
	_ = out.Write(line) // Error reports a write that failed
	for _, part := range parts {
		for _, record := range recordsOf(part) {
			for i, column := range columns {
				line[i] = column.cell(record)
			}
			_ = out.Write(line)
		}
	}
	out.Flush()
	return out.Error()
}

// rowSummary is a line of SummaryTable.
type rowSummary struct {
	*analysis.Row
	rank       int
	difference stats.Summary
	speedUp    analysis.SpeedUp
	differing  []analysis.Setting
}

func summariesOf(task *analysis.Task) (lines []rowSummary) {
	differing := analysis.DifferingSettings(task.StoredRows())
	for i, row := range task.All() {
		line := rowSummary{Row: row, rank: i + 1, differing: differing}
		if base := task.Row(task.Baseline); base != nil && base != row {
			line.difference = row.DifferenceFrom(base)
		}
		line.speedUp, _ = row.SpeedUp()
		lines = append(lines, line)
	}
	return lines
}

// summaryColumns are the same for every run, but for the tasks' own scores. Those come last, so that the others keep their places.
func (r *Report) summaryColumns() []column[rowSummary] {
	type columns = []column[rowSummary]
	var counts columns
	for _, status := range statuses {
		counts = append(counts, column[rowSummary]{string(status), func(s rowSummary) string { return strconv.Itoa(s.Counts[status]) }})
	}
	return slices.Concat(
		columns{
			{"task", func(s rowSummary) string { return csvText(s.Task.Name) }},
			{"optimizer", func(s rowSummary) string { return csvText(s.Label) }},
			{"rank", func(s rowSummary) string { return strconv.Itoa(s.rank) }},
			{"metric", func(s rowSummary) string { return csvText(string(s.Task.Metric)) }},
			{"steps", func(s rowSummary) string { return csvCount(s.StepsTaken().Median) }},
		},
		counts,
		columns{{"missing", func(s rowSummary) string { return strconv.Itoa(s.Missing) }}},
		metricColumns(rowMetrics),
		columns{
			{"target", func(s rowSummary) string { return csvNumber(*cmp.Or(s.Task.Goal, new(math.NaN()))) }},
			{"baseline", func(s rowSummary) string { return csvText(s.Task.Baseline) }},
		},
		intervalColumns("difference", func(s rowSummary) stats.Summary { return s.difference }),
		columns{
			{"settings", func(s rowSummary) string { return csvText(settingsText(s.Row)) }},
			{"not_applicable", func(s rowSummary) string { return csvText(s.NotApplicable) }},
			{"notes", func(s rowSummary) string { return csvText(strings.Join(r.allNotes(s.Row), " | ")) }},
			{"tuning_budget", func(s rowSummary) string { return csvNumber(s.TuningBudget()) }},
			{"time_budget", func(s rowSummary) string { return when(s.Task.TimeBudget > 0, csvNumber(s.Task.TimeBudget)) }},
			{"batch", func(s rowSummary) string { return csvCount(float64(s.Task.Batch)) }},
			{"sweep_task", func(s rowSummary) string { return csvText(s.sweep().Of) }},
			{"sweep_setting", func(s rowSummary) string { return when(s.Task.Sweep != nil, csvText(sweptName(s.sweep().Setting))) }},
			{"sweep_value", func(s rowSummary) string { return csvSetting(s.sweep().Value) }},
		},
		bracketColumns("speed_up_steps", func(s rowSummary) analysis.Bracket { return s.speedUp.Steps }),
		bracketColumns("speed_up_seconds", func(s rowSummary) analysis.Bracket { return s.speedUp.Seconds }),
		columns{
			{"untuned", func(s rowSummary) string { return strconv.FormatBool(s.RunsUntuned()) }},
			{"lacks", func(s rowSummary) string { return csvText(strings.Join(s.Lacks, ",")) }},
			{"differing_settings", func(s rowSummary) string { return csvText(ownValues(s.Row, s.differing)) }},
		},
		metricColumns(analysis.OwnScores(r.study.Tasks...)),
	)
}

func metricColumns(metrics []metric.Metric) (columns []column[rowSummary]) {
	for _, measure := range metrics {
		columns = append(columns, intervalColumns(string(measure), func(s rowSummary) stats.Summary { return s.Summary(measure) })...)
	}
	return columns
}

func (s rowSummary) sweep() *store.Sweep { return cmp.Or(s.Task.Sweep, &store.Sweep{}) }

// intervalColumns are a median and the ends of its interval.
func intervalColumns(name string, of func(rowSummary) stats.Summary) []column[rowSummary] {
	return bracketColumns(name, func(s rowSummary) analysis.Bracket { return analysis.Exactly(of(s)) })[:3]
}

// bracketColumns leave the median empty if only its bounds are known, so that no bound is taken for a measurement.
func bracketColumns(name string, of func(rowSummary) analysis.Bracket) []column[rowSummary] {
	part := func(suffix string, cell func(analysis.Bracket) string) column[rowSummary] {
		return column[rowSummary]{name + suffix, func(s rowSummary) string {
			bracket := of(s)
			return when(bracket.Least.N > 0, cell(bracket))
		}}
	}
	return []column[rowSummary]{
		part("", func(b analysis.Bracket) string {
			return when(b.Least.Median == b.Most.Median, csvNumber(b.Least.Median))
		}),
		part("_low", func(b analysis.Bracket) string { return csvNumber(b.Interval().Low) }),
		part("_high", func(b analysis.Bracket) string { return csvNumber(b.Interval().High) }),
		part("_least", func(b analysis.Bracket) string { return csvNumber(b.Least.Median) }),
		part("_most", func(b analysis.Bracket) string { return csvNumber(b.Most.Median) }),
	}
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

// settingsText is the row as a value of --opt.
func settingsText(row *analysis.Row) string {
	return spec.Spec{Name: row.Optimizer, Settings: row.Settings}.String()
}

// csvNumber leaves NaN and infinity empty: a spreadsheet would take "+Inf" for a formula.
func csvNumber(value float64) string {
	return when(finite.Is(value), strconv.FormatFloat(value, 'g', -1, 64))
}

// csvCount leaves zero empty, for a count that is not known.
func csvCount(count float64) string { return when(count > 0, strconv.FormatFloat(count, 'f', 0, 64)) }

// csvSetting keeps a number a number, even if it starts with a minus.
func csvSetting(value string) string {
	if number, err := strconv.ParseFloat(value, 64); err == nil && finite.Is(number) {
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
