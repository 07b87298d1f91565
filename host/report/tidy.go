package report

import (
	"maps"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// A trial without a result is one or the other.
const (
	runningStatus = "running"
	missingStatus = "missing"
)

// trialLine is a line of TrialsTable. Its index counts the row's tuning trials, and then the final ones.
// Its Result is what there is of the trial so far, which may be nothing.
type trialLine struct {
	store.Trial
	row    *analysis.Row
	index  int
	phase  store.Phase
	status string
}

func trialsOf(row *analysis.Row) (lines []trialLine) {
	for i, trial := range slices.Concat(row.Tuning, row.Final) {
		line := trialLine{Trial: trial, row: row, index: i, phase: store.Final, status: missingStatus}
		if i < len(row.Tuning) {
			line.phase = store.Tuning
		}
		if trial.Result != nil {
			line.status = string(trial.Result.Status)
		} else if running := row.Source.Unfinished.Of(trial.ID); running != nil {
			line.Result, line.status = running.Result, runningStatus
		}
		lines = append(lines, line)
	}
	return lines
}

// trialColumns end with one for each hyperparameter that any trial has.
func (r *Report) trialColumns() []column[trialLine] {
	ofResult := func(name string, cell func(trialLine) string) column[trialLine] {
		return column[trialLine]{name, func(t trialLine) string {
			if t.Result == nil {
				return ""
			}
			return cell(t)
		}}
	}
	columns := []column[trialLine]{
		{"task", func(t trialLine) string { return csvText(t.row.Task.Name) }},
		{"optimizer", func(t trialLine) string { return csvText(t.row.Label) }},
		{"phase", func(t trialLine) string { return string(t.phase) }},
		{"stage", func(t trialLine) string { return csvText(string(t.row.RoundOf(t.index).Stage)) }},
		{"study", func(t trialLine) string { return strconv.Itoa(t.Study + 1) }},
		{"winner", func(t trialLine) string {
			if t.phase == store.Final {
				return ""
			}
			return strconv.FormatBool(t.row.Won(t.index))
		}},
		{"seed", func(t trialLine) string { return strconv.FormatUint(t.Seed, 10) }},
		{"id", func(t trialLine) string { return csvText(t.ID) }},
		{"status", func(t trialLine) string { return t.status }},
		ofResult("cause", func(t trialLine) string { return csvText(t.Result.Cause) }),
		ofResult("steps", func(t trialLine) string { return strconv.Itoa(t.Result.Steps) }),
		ofResult("seconds", func(t trialLine) string { return csvNumber(t.Result.Seconds) }),
		ofResult("gradients", func(t trialLine) string { return csvNumber(t.Result.Gradients) }),
	}
	for _, measure := range r.trialMetrics() {
		columns = append(columns, ofResult(string(measure), func(t trialLine) string {
			// A tuning trial has too few evaluations to tell when it reached the target.
			measured := t.phase == store.Final || !measure.Is(metric.ToTarget)
			value, ok := t.row.Task.Value(t.Result, measure)
			return when(ok && measured && t.status != runningStatus, csvNumber(value))
		}))
	}
	for _, name := range r.settingNames() {
		columns = append(columns, ofResult("setting."+name, func(t trialLine) string { return csvSetting(t.Result.Key.Settings[name]) }))
	}
	return columns
}

// trialMetrics is all that a line about one trial can give.
func (r *Report) trialMetrics() []metric.Metric {
	return slices.Concat(rowMetrics, analysis.OwnScores(r.study.Tasks...))
}

func (r *Report) settingNames() []string {
	names := map[string]string{}
	for _, row := range r.study.Rows() {
		for _, trial := range trialsOf(row) {
			if trial.Result != nil {
				maps.Copy(names, trial.Result.Key.Settings)
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
