package report

import (
	"maps"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/store"
)

// A trial without a result is one or the other.
const (
	runningStatus = "running"
	missingStatus = "missing"
)

// outcome is what there is of a trial so far, which may be nothing, and how it stands.
func outcome(row *analysis.Row, trial store.Trial) (result *store.Result, status string) {
	if trial.Result != nil {
		return trial.Result, string(trial.Result.Status)
	}
	if running := row.Source.Unfinished.Of(trial.ID); running != nil {
		return running.Result, runningStatus
	}
	return nil, missingStatus
}

// curveLines has a line for each score and each recorded value at each evaluation of each final trial.
func (r *Report) curveLines(yield func([]string) bool) {
	if !yield([]string{"task", "optimizer", "seed", "status", "step", "seconds", "gradients", "kind", "curve", "value"}) {
		return
	}
	for row := range r.rows {
		for _, trial := range row.Final {
			result, status := outcome(row, trial)
			if result == nil {
				continue
			}
			whose := []string{csvText(row.Task.Name), csvText(row.Label), strconv.FormatUint(trial.Seed, 10), status}
			for _, reading := range readings(result) {
				if !yield(slices.Concat(whose, reading)) {
					return
				}
			}
		}
	}
}

// readings are the cells from step to value of a trial's lines.
func readings(result *store.Result) [][]string {
	var lines [][]string
	history := result.History
	add := func(kind, name string, step, evaluation int, value float64) {
		line := []string{strconv.Itoa(step), "", "", kind, name, csvNumber(value)}
		if evaluation < len(history.Steps) && history.Steps[evaluation] == step {
			line[1], line[2] = csvNumber(history.Seconds[evaluation]), csvNumber(history.Gradients[evaluation])
		}
		lines = append(lines, line)
	}
	for _, score := range slices.Sorted(maps.Keys(history.Scores)) {
		name := csvText(string(score))
		for i, value := range history.Scores[score] {
			add("score", name, history.Steps[i], i, value)
		}
	}
	for _, recorded := range slices.Sorted(maps.Keys(result.Curves)) {
		name, curve := csvText(recorded), result.Curves[recorded]
		for i, step := range curve.Steps {
			evaluation, _ := slices.BinarySearch(history.Steps, step)
			add("recorded", name, step, evaluation, curve.Values[i])
		}
	}
	return lines
}

// trialLines has a line for each trial, and ends with a column for each setting that any of them has.
func (r *Report) trialLines(yield func([]string) bool) {
	header := []string{"task", "optimizer", "phase", "stage", "winner", "seed", "id", "status", "cause", "steps", "seconds", "gradients"}
	for _, metric := range rowMetrics {
		header = append(header, string(metric))
	}
	settings := r.settingNames()
	for _, name := range settings {
		header = append(header, csvText("setting."+name))
	}
	if !yield(header) {
		return
	}
	for row := range r.rows {
		for i, trial := range slices.Concat(row.Tuning, row.Final) {
			role := []string{string(store.Final), "", ""}
			if i < len(row.Tuning) {
				role = []string{string(store.Tuning), csvText(string(row.RoundOf(i).Stage)), strconv.FormatBool(row.Won(i))}
			}
			line := slices.Concat([]string{csvText(row.Task.Name), csvText(row.Label)}, role, trialCells(row, trial, settings))
			if !yield(append(line, make([]string, len(header)-len(line))...)) {
				return
			}
		}
	}
}

// trialCells are those from the seed on, as far as the trial has any.
func trialCells(row *analysis.Row, trial store.Trial, settings []string) []string {
	result, status := outcome(row, trial)
	cells := []string{strconv.FormatUint(trial.Seed, 10), csvText(trial.ID), status}
	if result == nil {
		return cells
	}
	cells = append(cells, csvText(result.Cause), strconv.Itoa(result.Steps), csvNumber(result.Seconds), csvNumber(result.Gradients))
	for _, metric := range rowMetrics {
		// A tuning trial has too few evaluations for a cost.
		measured := result.Key.Phase == store.Final || !slices.Contains(analysis.Costs, metric)
		value, ok := row.Task.Value(result, metric)
		cells = append(cells, when(ok && measured && status != runningStatus, csvNumber(value)))
	}
	for _, name := range settings {
		cells = append(cells, csvSetting(result.Key.Settings[name]))
	}
	return cells
}

func (r *Report) settingNames() []string {
	names := map[string]string{}
	for row := range r.rows {
		for _, trial := range slices.Concat(row.Tuning, row.Final) {
			if result, _ := outcome(row, trial); result != nil {
				maps.Copy(names, result.Key.Settings)
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
