package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/figure"
)

// seen says what a run shows of a claim that it does not test, with a sentence for each row on each task.
func seen(judgement analysis.Judgement) []string {
	var sentences []string
	for checks := judgement.Checks; len(checks) > 0; {
		first := checks[0]
		end := slices.IndexFunc(checks, func(check analysis.Check) bool { return check.Task != first.Task || check.Row != first.Row })
		if end < 0 {
			end = len(checks)
		}
		if places := placesOf(checks[:end]); places != "" {
			sentences = append(sentences, fmt.Sprintf("Seen on %s%s: in %s, %s is %s.",
				first.Task, lengthShare(checks[:end]), measured(first), sideLabel(first, first.Row), places))
		}
		checks = checks[end:]
	}
	return sentences
}

func lengthShare(checks []analysis.Check) string {
	share := 1.0
	for _, check := range checks {
		share = min(share, float64(check.Coverage.Steps)/float64(max(check.Coverage.NeededSteps, 1)))
	}
	return when(share < 1, " at "+percent(share)+" of the length")
}

// placesOf sets one row among its rivals: "behind kfac; ahead of sgdm and adam".
func placesOf(checks []analysis.Check) string {
	var rivals analysis.Groups
	for _, check := range checks {
		if check.Effect.N > 0 {
			rivals = rivals.With(place(check), rival(check))
		}
	}
	return strings.Join(phrases(rivals), "; ")
}

// place says on which side of its rival a row's median lies, with "perhaps" unless that is significant.
func place(check analysis.Check) string {
	side, significant := check.Side()
	doubt := when(!significant, "perhaps ")
	switch {
	case check.Tied():
		return "tied with"
	case side == 0:
		return "level with"
	case !check.Metric.HasBetterSide() && side > 0:
		return doubt + "above"
	case !check.Metric.HasBetterSide():
		return doubt + "below"
	case side == int(analysis.Direction(check.Metric)):
		return doubt + "ahead of"
	}
	return doubt + "behind"
}

// lacks lists what a run would need to cover a claim's scope.
func lacks(judgement analysis.Judgement) []string {
	var needs, tuning analysis.Groups
	for _, task := range judgement.Lacking {
		needs = needs.With("results on", task)
	}
	for _, check := range judgement.Checks {
		switch coverage := check.Coverage; {
		case coverage.Outside:
		case coverage.OtherBatch:
			needs = needs.With("the suite's batch size on", check.Task)
		case coverage.OtherPrecision != "":
			needs = needs.With("the suite's precision on", check.Task)
		case coverage.Absent != "":
			needs = needs.With("results of", coverage.Absent)
		default:
			if coverage.Short() {
				needs = needs.With(figure.Count(coverage.NeededSteps, "step")+" on", check.Task)
			}
			if coverage.Undertuned() {
				tuning = tuning.With(fmt.Sprintf("a tuning budget of %s, not %.3g, on", fullRuns(coverage.NeededTuning), coverage.Tuning), check.Task)
			} else if coverage.Untuned != "" {
				tuning = tuning.With("tuned or given hyperparameters for", coverage.Untuned)
			}
		}
	}
	return phrases(append(needs, tuning...))
}

// phrases puts each group's names after its value, which holds the words that lead up to them.
func phrases(groups analysis.Groups) (texts []string) {
	for _, group := range groups {
		texts = append(texts, group.Value+" "+listed(group.Names))
	}
	return texts
}
