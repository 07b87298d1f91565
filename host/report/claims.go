package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/suite"
)

var verdictTones = map[analysis.Verdict]document.Tone{analysis.Holds: document.Good, analysis.Fails: document.Bad}

func (r *Report) claimSections() []document.Section {
	var sections []document.Section
	for _, judgement := range r.study.Judge() {
		section := evidenceSection(judgement)
		section.Title = fmt.Sprintf("Claim (%s): %s", judgement.Verdict, judgement.Text)
		sections = append(sections, section)
	}
	return sections
}

// evidenceSection shows each check behind a verdict.
func evidenceSection(judgement analysis.Judgement) document.Section {
	section := document.Section{Lines: []string{claimRule(judgement)}}
	if len(judgement.Skipped) > 0 {
		section.Lines = append(section.Lines, "Not in this run: "+strings.Join(judgement.Skipped, ", ")+".")
	}
	table := document.Table{Columns: []document.Column{
		textColumn("task"), textColumn("comparison"), textColumn("metric"),
		numberColumn("effect"), numberColumn("95% interval"), numberColumn("seeds"), textColumn("verdict"),
	}}
	for _, check := range judgement.Checks {
		against := check.Against
		if check.Value != nil {
			against = figure.Value(check.Metric, *check.Value)
		}
		cells := []document.Cell{section.Cell(check.Task), section.Cell(check.Row + " vs " + against), section.Cell(figure.Name(check.Metric))}
		cells = append(cells, effectCells(&section, check)...)
		verdict := section.Cell(string(check.Verdict), figure.Clip(check.Reason))
		verdict.Tone = verdictTones[check.Verdict]
		table.Rows = append(table.Rows, append(cells, verdict))
	}
	section.Add(table)
	return section
}

// effectCells are a check's effect, interval and seeds.
func effectCells(section *document.Section, check analysis.Check) []document.Cell {
	if check.Effect.N == 0 {
		return []document.Cell{{Text: figure.Absent}, {Text: figure.Absent}, {Text: "0"}}
	}
	write := func(effect float64) string { return figure.Change(check.Metric, effect) }
	if check.Ratio {
		write = figure.Ratio
	}
	count, note := strconv.Itoa(check.Effect.N), intervalNote(check.Effect)
	if check.Metric == suite.StableRate {
		count = figure.Count(check.Effect.N, "trial")
		note = "not an interval over seeds: the bounds are the rates tried on each side of the limit"
	}
	return []document.Cell{
		section.Cell(write(check.Effect.Median), when(check.Contended, figure.Contended)),
		section.Cell(figure.Interval(check.Effect, write), note),
		section.Cell(count),
	}
}

// claimRule says what was asked of the data, and how the cases came out.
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
	quantifier := "all"
	if judgement.On == suite.Most {
		quantifier = "most"
	}
	cases := judgement.Cases
	return fmt.Sprintf("Tested as: %s, in %s cases. Holds in %d, fails in %d, undecided in %d.",
		relation, quantifier, cases[analysis.Holds], cases[analysis.Fails], cases[analysis.Undecided])
}
