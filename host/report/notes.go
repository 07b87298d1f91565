package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
)

const (
	fewSeedsNote   = "too few seeds: a 95% interval needs 6, so this is only the range of those there are"
	sameEffectNote = "the seeds agree exactly: if nothing in the task is random, they repeat one experiment"
	uncountedNote  = "memory not counted: the plugin keeps state outside the host"

	// A plugin can say any amount. The JSON and the stored trials have all of it.
	mostWarnings = 3
)

var failures = []store.Status{store.Diverged, store.Crashed, store.Timeout}

// when is the note if the condition is true, and otherwise nothing.
func when(condition bool, note string) string {
	if condition {
		return note
	}
	return ""
}

func fewSeeds(summary stats.Summary) string {
	return when(summary.N > 0 && !summary.Enough(), fewSeedsNote)
}

// intervalNote qualifies the interval of a paired effect.
func intervalNote(effect stats.Summary) string {
	if effect.Enough() && effect.Low == effect.High && stats.Finite(effect.Low) {
		return sameEffectNote
	}
	return fewSeeds(effect)
}

// rowNotes are those that belong to the optimizer's name.
func rowNotes(row *analysis.Row) []string {
	var notes, warnings []string
	for _, edge := range row.Edges {
		end := "low"
		if edge.High {
			end = "high"
		}
		notes = append(notes, fmt.Sprintf("the winning %s is at the %s edge of its range: a wider search may do better", edge.Name, end))
	}
	if len(row.Tuning) > 0 && row.Winner == nil && len(row.Final) > 0 {
		notes = append(notes, "no tuning trial ended well, so these are the untuned settings")
	}
	for _, result := range row.Results {
		for _, warning := range result.Warnings {
			if note := figure.Clip("warning: " + warning); len(warnings) < mostWarnings && !slices.Contains(warnings, note) {
				warnings = append(warnings, note)
			}
		}
	}
	return append(notes, warnings...)
}

// failureNotes gives the first cause of each kind of failure.
func failureNotes(row *analysis.Row) []string {
	var notes []string
	for _, status := range failures {
		first := slices.IndexFunc(row.Results, func(result *store.Result) bool { return result.Status == status })
		if first >= 0 {
			notes = append(notes, row.Label+", "+figure.Failure(row.Results[first]))
		}
	}
	return notes
}

// allNotes gathers a row's footnotes, for the formats that have no cells to hang them on.
func allNotes(row *analysis.Row) []string {
	notes := []string{
		fewSeeds(row.Summary(row.Task.Metric)),
		when(row.Contended(), figure.Contended),
		when(row.Uncounted(), uncountedNote),
	}
	notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	return slices.Concat(notes, rowNotes(row), failureNotes(row))
}

// tally counts a row's trials by how they ended: "4 ok, 2 diverged".
func tally(row *analysis.Row) string {
	var parts []string
	for _, status := range append([]store.Status{store.OK}, failures...) {
		if count := row.Counts[status]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, figure.Status(status)))
		}
	}
	if row.Missing > 0 {
		parts = append(parts, fmt.Sprintf("%d missing", row.Missing))
	}
	if parts == nil {
		return "not run"
	}
	return strings.Join(parts, ", ")
}
