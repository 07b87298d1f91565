package report

import (
	"maps"
	"math"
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

// trialCells say which final trial a line is of. They are cells already, as many lines share them.
type trialCells struct{ task, optimizer, seed, status string }

func (c trialCells) whose() trialCells { return c }

// afterTrialCells gives a table its first columns.
func afterTrialCells[Line interface{ whose() trialCells }](others []column[Line]) []column[Line] {
	return append([]column[Line]{
		{"task", func(line Line) string { return line.whose().task }},
		{"optimizer", func(line Line) string { return line.whose().optimizer }},
		{"seed", func(line Line) string { return line.whose().seed }},
		{"status", func(line Line) string { return line.whose().status }},
	}, others...)
}

// finalResults yields those of the final trials that have ended or are running.
func (r *Report) finalResults(yield func(trialCells, *store.Result) bool) {
	for row := range r.rows {
		for _, trial := range row.Final {
			result, status := outcome(row, trial)
			cells := trialCells{csvText(row.Task.Name), csvText(row.Label), strconv.FormatUint(trial.Seed, 10), status}
			if result != nil && !yield(cells, result) {
				return
			}
		}
	}
}

// curvePoint is a line of CurvesTable: a score or a recorded value at one evaluation of a final trial.
type curvePoint struct {
	trialCells
	// These are cells too.
	kind, curve string

	step int
	// seconds and gradients are NaN at a step that had no evaluation.
	seconds, gradients, value float64
}

var curveColumns = afterTrialCells([]column[curvePoint]{
	{"step", func(p curvePoint) string { return strconv.Itoa(p.step) }},
	{"seconds", func(p curvePoint) string { return csvNumber(p.seconds) }},
	{"gradients", func(p curvePoint) string { return csvNumber(p.gradients) }},
	{"kind", func(p curvePoint) string { return p.kind }},
	{"curve", func(p curvePoint) string { return p.curve }},
	{"value", func(p curvePoint) string { return csvNumber(p.value) }},
})

func (r *Report) curvePoints(yield func(curvePoint) bool) {
	for cells, result := range r.finalResults {
		for _, point := range readings(result, curvePoint{trialCells: cells}) {
			if !yield(point) {
				return
			}
		}
	}
}

// readings completes a point with each of a trial's values in turn.
func readings(result *store.Result, point curvePoint) (points []curvePoint) {
	history := result.History
	add := func(kind, name string, curve store.Curve) {
		point.kind, point.curve = kind, csvText(name)
		for i, step := range curve.Steps {
			point.step, point.value, point.seconds, point.gradients = step, curve.Values[i], math.NaN(), math.NaN()
			if at, evaluated := slices.BinarySearch(history.Steps, step); evaluated {
				point.seconds, point.gradients = history.Seconds[at], history.Gradients[at]
			}
			points = append(points, point)
		}
	}
	for _, score := range slices.Sorted(maps.Keys(history.Scores)) {
		add("score", string(score), store.Curve{Steps: history.Steps, Values: history.Scores[score]})
	}
	for _, name := range slices.Sorted(maps.Keys(result.Curves)) {
		add("recorded", name, result.Curves[name])
	}
	return points
}

// trialLine is a line of TrialsTable. Its index counts the row's tuning trials, and then the final ones.
type trialLine struct {
	store.Trial
	row    *analysis.Row
	index  int
	phase  store.Phase
	status string
}

func (r *Report) trials(yield func(trialLine) bool) {
	for row := range r.rows {
		for i, trial := range slices.Concat(row.Tuning, row.Final) {
			line := trialLine{Trial: trial, row: row, index: i, phase: store.Final}
			if i < len(row.Tuning) {
				line.phase = store.Tuning
			}
			if line.Result, line.status = outcome(row, trial); !yield(line) {
				return
			}
		}
	}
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
func (r *Report) trialMetrics() []metric.Metric { return slices.Concat(rowMetrics, r.ownScores()) }

func (r *Report) ownScores() (scores []metric.Metric) {
	for _, task := range r.study.Tasks {
		scores = append(scores, task.OwnScores()...)
	}
	slices.Sort(scores)
	return slices.Compact(scores)
}

func (r *Report) settingNames() []string {
	names := map[string]string{}
	for trial := range r.trials {
		if trial.Result != nil {
			maps.Copy(names, trial.Result.Key.Settings)
		}
	}
	return slices.Sorted(maps.Keys(names))
}
