package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

const (
	fewSeedsNote   = "too few seeds: a 95% confidence interval needs 6, so the brackets hold only their range"
	sameEffectNote = "the seeds agree exactly: if nothing in the task is random, they repeat one experiment"
	tieNote        = "a tie: the two differ by no more than the rounding of float32"
	unseenNote     = "a rough figure: the target was passed before the first evaluation, so set a harder one, or more points"
	notTunedNote   = "not tuned in this run: its hyperparameters are given, stored with the task, or defaults"
	uncountedNote  = "memory not counted: the plugin keeps state outside the host"

	// A plugin can say any amount. The JSON and the stored trials have all of it.
	mostWarnings = 3
)

// statuses has OK, and then each kind of failure.
var statuses = []store.Status{store.OK, store.Diverged, store.Crashed, store.Timeout}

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

// unclearNote qualifies a list of what is not clearly worse than a summary's row.
func unclearNote(summary stats.Summary) string {
	return when(!summary.Enough(), "too few seeds: no difference is clear with under 6")
}

// intervalNote qualifies the interval of a paired effect.
func intervalNote(effect stats.Summary) string {
	if effect.Enough() && effect.Low == effect.High && finite.Is(effect.Low) {
		return sameEffectNote
	}
	return fewSeeds(effect)
}

func untunedNote(row *analysis.Row) string { return when(row.RunsUntuned(), figure.UntunedNote) }

func trainSampleNote(row *analysis.Row, measure metric.Metric) string {
	sampled := measure.Split() == metric.Train && row.Any(func(result *store.Result) bool { return result.TrainSample > 0 })
	return when(sampled, "measured on a fixed sample of the training set")
}

// dataWaitNote tells of time that is not on the optimizer's clock, where it would have changed the time per step.
func dataWaitNote(row *analysis.Row, measure metric.Metric) string {
	const notable = 0.1
	var waits []float64
	for _, result := range row.Results {
		if measure == metric.TimePerStep && result.Status == store.OK && result.Steps > 0 {
			waits = append(waits, result.DataSeconds/float64(result.Steps))
		}
	}
	if waits == nil {
		return ""
	}
	wait := stats.Summarize(waits).Median
	return when(wait > notable*row.Summary(measure).Median, fmt.Sprintf("each step also waited %s for data", figure.Value(measure, wait)))
}

// rowNotes are those that belong to the optimizer's name.
func (r *Report) rowNotes(row *analysis.Row) []string {
	var notes, warnings []string
	for _, edge := range row.Edges {
		end := "low"
		if edge.High {
			end = "high"
		}
		notes = append(notes, fmt.Sprintf("the winning %s is at the %s edge of its range: a wider search may do better", edge.Name, end))
	}
	switch {
	case row.NotApplicable != "" || row.Untuned:
	case len(row.Space) == 0 && r.tunes(): // or else the set-up says so of all rows
		notes = append(notes, notTunedNote)
	case row.Tuned() && row.Winner == nil && len(row.Final) > 0:
		notes = append(notes, "no tuning trial ended well, so it runs with the hyperparameters that tuning began from")
	}
	if row.Unwatched() {
		notes = append(notes, unwatchedNote)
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

// tunes reports whether any of the runs had a tuning budget.
func (r *Report) tunes() bool {
	return slices.ContainsFunc(r.study.Sources, func(run *store.Run) bool { return run.Trials > 0 })
}

// percent never rounds a part up to the whole, or down to nothing.
func percent(share float64) string {
	if share < 0.01 {
		return strconv.FormatFloat(100*share, 'g', 1, 64) + "%"
	}
	return fmt.Sprintf("%.0f%%", math.Floor(100*share+1e-9))
}

// listed joins words as a sentence does: "a, b and c".
func listed(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// failureNotes gives the first cause of each kind of failure.
func failureNotes(row *analysis.Row) []string { return causes(row, statuses[1:]...) }

func causes(row *analysis.Row, kinds ...store.Status) []string {
	var notes []string
	for _, status := range kinds {
		first := slices.IndexFunc(row.Results, func(result *store.Result) bool { return result.Status == status })
		if first >= 0 {
			notes = append(notes, row.Label+", "+figure.Failure(row.Results[first]))
		}
	}
	return notes
}

// allNotes gathers a row's footnotes, for the formats that have no cells to hang them on.
func (r *Report) allNotes(row *analysis.Row) []string {
	notes := []string{
		untunedNote(row),
		fewSeeds(row.Summary(row.Task.Metric)),
		when(row.Contended(), figure.Contended),
		when(row.Uncounted(), uncountedNote),
	}
	notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	return slices.Concat(notes, r.rowNotes(row), failureNotes(row))
}

// tally counts a row's trials by how they ended: "4 ok, 2 diverged".
func tally(row *analysis.Row) string {
	var parts []string
	for _, status := range statuses {
		if count := row.Counts[status]; count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, figure.Status(status)))
		}
	}
	if len(row.Running) > 0 {
		parts = append(parts, fmt.Sprintf("%d running", len(row.Running)))
	}
	if missing := row.Missing - len(row.Running); missing > 0 {
		parts = append(parts, fmt.Sprintf("%d missing", missing))
	}
	switch {
	case parts != nil:
		return strings.Join(parts, ", ")
	case row.Tuned() && !row.Source.Complete:
		return "tuning: " + percent(row.SpentShare()) + " spent"
	}
	return "not run"
}
