package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/suite/metric"
)

var verdictTones = map[analysis.Verdict]document.Tone{analysis.Holds: document.Good, analysis.Fails: document.Bad}

// shownClaims judges the claims, and leaves out those for which nothing was run.
func (r *Report) shownClaims() (shown []analysis.Judgement, leftOut int) {
	all := r.whole.Judge()
	shown = slices.DeleteFunc(all, func(judgement analysis.Judgement) bool { return !judgement.Run() })
	return shown, len(all) - len(shown)
}

func claimSections(judgements []analysis.Judgement) []document.Section {
	var sections []document.Section
	for _, judgement := range judgements {
		section := evidenceSection(judgement)
		section.Title = fmt.Sprintf("Claim (%s): %s", judgement.Standing, judgement.Text)
		sections = append(sections, section)
	}
	return sections
}

// evidenceSection shows each check behind a verdict, and then how the claim is tested and what the run lacks.
func evidenceSection(judgement analysis.Judgement) document.Section {
	section := document.Section{Lines: []string{"Each effect is the median over seeds, with " + inBrackets + "."}}
	table := document.Table{Subject: []string{"claim"}, Columns: []document.Column{
		textColumn("task"), textColumn("comparison"), textColumn("metric"), numberColumn("effect"), numberColumn("seeds"), textColumn("verdict"),
	}}
	missing := slices.Clone(judgement.Skipped)
	for _, check := range judgement.Checks {
		if check.Absent != "" {
			if !slices.Contains(missing, check.Absent) {
				missing = append(missing, check.Absent)
			}
			continue
		}
		cells := plainCells(check.Task, sideLabel(check, check.Row)+" vs "+rival(check), measured(check))
		cells = append(cells, effectCells(&section, check)...)
		table.Rows = append(table.Rows, append(cells, verdictCell(&section, check)))
	}
	section.Add(table)

	remarks := []string{"Tested as: " + claimRule(judgement) + ". " + caseCounts(judgement)}
	if judgement.Standing == analysis.NotTested {
		remarks = append(seen(judgement), "A test needs "+strings.Join(lacks(judgement), "; ")+".", "The test: "+claimRule(judgement)+".")
	} else if len(missing) > 0 {
		remarks = append(remarks, "Not in this run: "+strings.Join(missing, ", ")+".")
	}
	for _, remark := range remarks {
		section.Lists = append(section.Lists, document.List{Title: remark})
	}
	return section
}

// measured names what a check compares.
func measured(check analysis.Check) string {
	return check.Metric.Title() + when(check.At > 0, " "+percent(check.At)+" of the way")
}

// rival names what a check's row is set against.
func rival(check analysis.Check) string {
	if check.Value != nil {
		return figure.Value(check.Metric, *check.Value)
	}
	return sideLabel(check, check.Against)
}

// sideLabel marks the row for which a check is not decided.
func sideLabel(check analysis.Check, label string) string {
	return figure.Label(label, label == check.Untuned)
}

var leanings = map[analysis.Verdict]string{analysis.Holds: ", leans for", analysis.Fails: ", leans against"}

// verdictCell gives no verdict, and no colour, to a check that falls short of the claim's scope.
func verdictCell(section *document.Section, check analysis.Check) document.Cell {
	text, tone := string(check.Verdict), verdictTones[check.Verdict]
	switch {
	case check.Coverage.Outside:
		text, tone = "outside the scope"+leanings[check.Verdict], ""
	case !check.Coverage.Counts():
		text, tone = string(analysis.NotTested)+leanings[check.Verdict], ""
	}
	cell := section.Cell(text, figure.Clip(check.Reason))
	cell.Tone = tone
	return cell
}

// effectCells are a check's effect and seeds.
func effectCells(section *document.Section, check analysis.Check) []document.Cell {
	if check.Effect.N == 0 {
		return []document.Cell{{Text: figure.Absent}, {Text: "0"}}
	}
	count, note := strconv.Itoa(check.Effect.N), intervalNote(check.Effect)
	if check.Tied() {
		note = when(check.Reason == "", tieNote)
	}
	if check.Metric == metric.StableRate {
		count = figure.Count(check.Effect.N, "trial")
		note = "not an interval over seeds: the bounds are the learning rates tried on each side of the limit"
	}
	return []document.Cell{
		figure.Effect(check.Metric, check.Effect, check.Ratio).Cell(section, when(check.Contended, figure.Contended), note),
		section.Cell(count),
	}
}

// claimRule says what is asked of the data.
func claimRule(judgement analysis.Judgement) string {
	margin := ""
	if judgement.Factor > 0 {
		margin = "a factor of " + figure.Number(judgement.Factor)
	} else if judgement.Margin > 0 {
		margin = figure.Number(judgement.Margin)
	}
	relation := string(judgement.Relation) + when(margin != "", " by more than "+margin)
	switch judgement.Relation {
	case suite.NotWorse:
		relation = "not worse" + when(margin != "", " by more than "+margin)
	case suite.Agree:
		relation = "equal" + when(margin != "", " to within "+margin)
	}
	return fmt.Sprintf("%s, in %s cases", relation, cmp.Or(judgement.On, suite.All))
}

// caseCounts says how the cases came out.
func caseCounts(judgement analysis.Judgement) string {
	cases := judgement.Cases
	if judgement.Scope != nil {
		cases = judgement.ScopeCases
	}
	untested := cases[analysis.NotTested]
	return fmt.Sprintf("Holds in %d, fails in %d, undecided in %d.", cases[analysis.Holds], cases[analysis.Fails], cases[analysis.Undecided]) +
		when(untested > 0, fmt.Sprintf(" The run does not test %d more, which could not change the verdict.", untested))
}
