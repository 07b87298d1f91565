package report

import (
	"maps"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/store"
)

// reading is a line of CurvesTable or of WatchTable: a value at one step of a final trial.
type reading struct {
	result *store.Result
	// These are cells already, as many lines share them.
	task, optimizer, seed, status, kind, name string

	part  *store.Part
	step  int
	value float64
}

// readingColumns puts a table's own columns between those that both have.
func readingColumns(own []column[reading]) []column[reading] {
	first := []column[reading]{
		{"task", func(r reading) string { return r.task }},
		{"optimizer", func(r reading) string { return r.optimizer }},
		{"seed", func(r reading) string { return r.seed }},
		{"status", func(r reading) string { return r.status }},
		{"step", func(r reading) string { return strconv.Itoa(r.step) }},
	}
	return append(slices.Concat(first, own), column[reading]{"value", func(r reading) string { return csvNumber(r.value) }})
}

var curveColumns = readingColumns([]column[reading]{
	{"seconds", func(r reading) string { return r.atEvaluation(r.result.History.Seconds) }},
	{"gradients", func(r reading) string { return r.atEvaluation(r.result.History.Gradients) }},
	{"kind", func(r reading) string { return r.kind }},
	{"curve", func(r reading) string { return r.name }},
})

var watchColumns = readingColumns([]column[reading]{
	{"level", func(r reading) string { return csvText(string(r.part.Level)) }},
	{"role", func(r reading) string { return csvText(r.part.Role) }},
	{"block", func(r reading) string { return csvText(r.part.Name) }},
	{"size", func(r reading) string { return strconv.Itoa(r.part.Size) }},
	{"quantity", func(r reading) string { return r.name }},
})

// atEvaluation reads a column of the history. It is empty at a step that had no evaluation.
func (r reading) atEvaluation(column []float64) string {
	if at, evaluated := slices.BinarySearch(r.result.History.Steps, r.step); evaluated {
		return csvNumber(column[at])
	}
	return ""
}

// blankReadings has one without a value for each of the row's final trials that has ended or is running.
func blankReadings(row *analysis.Row) (blanks []reading) {
	for _, t := range trialsOf(row)[len(row.Tuning):] {
		if t.Result != nil {
			blanks = append(blanks, reading{
				result: t.Result, task: csvText(row.Task.Name), optimizer: csvText(row.Label), seed: strconv.FormatUint(t.Seed, 10), status: t.status,
			})
		}
	}
	return blanks
}

// along completes a blank reading with each value of a curve in turn.
func (r reading) along(kind, name string, curve store.Curve) []reading {
	r.kind, r.name = kind, csvText(name)
	readings := make([]reading, len(curve.Steps))
	for i := range readings {
		r.step, r.value = curve.Steps[i], curve.Values[i]
		readings[i] = r
	}
	return readings
}

func curveReadings(row *analysis.Row) (readings []reading) {
	for _, blank := range blankReadings(row) {
		history, curves := blank.result.History, blank.result.Curves
		for _, score := range slices.Sorted(maps.Keys(history.Scores)) {
			readings = append(readings, blank.along("score", string(score), store.Curve{Steps: history.Steps, Values: history.Scores[score]})...)
		}
		for _, name := range slices.Sorted(maps.Keys(curves)) {
			readings = append(readings, blank.along("recorded", name, curves[name])...)
		}
	}
	return readings
}

func watchReadings(row *analysis.Row) (readings []reading) {
	for _, blank := range blankReadings(row) {
		for _, part := range blank.result.WatchedParts() {
			blank.part = &part
			for _, quantity := range slices.Sorted(maps.Keys(part.Curves)) {
				readings = append(readings, blank.along("watched", string(quantity), part.Curves[quantity])...)
			}
		}
	}
	return readings
}
