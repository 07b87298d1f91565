package board

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report"
	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
)

const (
	meanNote   = "on some workload, at least one seed counts at an end of the scale: see the table by workload"
	failedNote = "some seeds failed, and count at the low end of the scale"
	belowNote  = "off the scale: some seeds ended worse than the reference's shortest run, and count as that run"
	aboveNote  = "off the scale: some or all seeds ended better than all of the reference's runs, and count as its best run"
)

// Sheet shows some tracks, with any fresh entries in their places. The board must have its Reference.
func (b *Board) Sheet(tracks []Track, fresh ...*Entry) report.Sheet {
	sheet := report.Sheet{Sections: []document.Section{b.overview()}}
	quotes := document.Section{Title: "To quote"}
	var all []Standing
	for _, track := range tracks {
		standings := b.Standings(track, fresh...)
		sheet.Sections = append(sheet.Sections, b.Section(track, standings))
		if len(standings) > 0 {
			sheet.Charts = append(sheet.Charts, b.Chart(track, standings))
		}
		for _, standing := range standings {
			if !standing.Stored {
				quotes.Lines = append(quotes.Lines, b.sentence(standing, standings))
			}
		}
		all = append(all, standings...)
	}
	if quotes.Lines != nil {
		sheet.Sections = append(sheet.Sections, quotes)
	}
	sheet.JSON, sheet.Records = b.json(all), b.records(all)
	return sheet
}

func (b *Board) overview() document.Section {
	lengths := b.lengths()
	section := document.Section{
		Title: fmt.Sprintf("%s, version %d", b.Suite.Name, Version),
		Lines: []string{
			fmt.Sprintf("A score is the speed-up over tuned %s, as a geometric mean over the workloads. The scale runs from ×%g to ×%g in steps.",
				b.Reference.Name, lengths[0], lengths[len(lengths)-1]),
			fmt.Sprintf("In brackets are 95%% confidence intervals, from %d seeds and the tuning noise.", b.Suite.Seeds),
		},
	}
	if b.Partial() {
		section.Title += " (partial)"
		section.Lines = append(section.Lines, "Partial: every figure here covers only "+strings.Join(b.workloadNames(), ", ")+".")
	}
	return section
}

func (b *Board) trackTitle(track Track) string {
	return string(track) + " track" + when(b.Partial(), ", partial")
}

// Section has a track's ranking, and its table by workload.
func (b *Board) Section(track Track, standings []Standing) document.Section {
	section := document.Section{Title: "The " + b.trackTitle(track)}
	if len(standings) == 0 {
		section.Lines = []string{"There are no entries yet."}
		return section
	}
	ranking := document.Table{
		Subject: []string{b.Suite.Name, string(track)}, Key: strings.Join(b.overview().Lines, " "),
		Columns: []document.Column{
			{Title: "rank", Numeric: true}, {Title: "optimizer"}, {Title: "in steps", Numeric: true}, {Title: "in seconds", Numeric: true},
			{Title: "step cost", Numeric: true},
		},
	}
	detail := document.Table{
		Caption: "Speed-up in steps, by workload", Subject: []string{b.Suite.Name, string(track), "workloads"},
		Columns: []document.Column{{Title: "optimizer"}},
	}
	for _, workload := range b.Workloads {
		detail.Columns = append(detail.Columns, document.Column{Title: workload.Name, Numeric: true})
	}
	for i, s := range standings {
		name, mark := document.Cell{Text: s.label(), Best: !s.Stored}, when(s.marked() > 0, meanNote)
		ranking.Rows = append(ranking.Rows, []document.Cell{
			{Text: strconv.Itoa(i + 1)}, name, figure.Ratio(s.Steps).Cell(&section, mark), figure.Ratio(s.Seconds()).Cell(&section, mark),
			{Text: fmt.Sprintf("×%.2f", s.StepCost)},
		})
		detail.Rows = append(detail.Rows, []document.Cell{name})
	}
	for i, s := range standings { // after the ranking, whose footnote comes first
		for _, w := range s.Workloads {
			detail.Rows[i] = append(detail.Rows[i], w.Cell(&section))
		}
	}
	section.Add(ranking)
	section.Add(detail)
	return section
}

func (s Standing) label() string { return s.Name + when(!s.Stored, " (this run)") }

// marked counts the workloads on which some seed counts at an end of the scale.
func (s Standing) marked() (count int) {
	for _, w := range s.Workloads {
		if w.marked() {
			count++
		}
	}
	return count
}

// Cell is the speed-up in steps, with its marks as footnotes of the section.
func (w WorkloadScore) Cell(section *document.Section) document.Cell {
	const lowEnd = "counts at the low end of the scale: "
	switch m := w.Measured; {
	case m.NotApplicable != "":
		return section.Cell("n/a", lowEnd+figure.Clip(m.NotApplicable))
	case w.Failed == len(m.Scores):
		return section.Cell("failed", lowEnd+figure.Clip(m.Failure))
	case w.Below == len(m.Scores):
		return section.Cell("too slow", lowEnd+"every seed ended worse than the reference's shortest run")
	}
	return figure.Ratio(w.Steps).Cell(section, when(w.Failed > 0, failedNote), when(w.Below > 0, belowNote), when(w.Above > 0, aboveNote))
}

// Chart has a pair of bars for each standing.
func (b *Board) Chart(track Track, standings []Standing) chart.Chart {
	anyMarked := slices.ContainsFunc(standings, func(s Standing) bool { return s.marked() > 0 })
	bars := report.SpeedUps{
		Task: b.trackTitle(track), Baseline: "tuned " + b.Reference.Name,
		AxisLabel: "geometric mean over " + figure.Count(len(b.Workloads), "workload") + when(anyMarked, " (* partly off the scale)"),
	}
	for _, s := range standings {
		label := s.label() + when(s.marked() > 0, " *")
		bars.Rows = append(bars.Rows, report.SpeedUpRow{Label: label, Steps: analysis.Exactly(s.Steps), Seconds: analysis.Exactly(s.Seconds())})
	}
	return bars.Chart()
}

// sentence says a fresh entry's result so that it can stand alone. A stored entry of the same name is no rival.
func (b *Board) sentence(own Standing, standings []Standing) string {
	result := fmt.Sprintf("%s has a speed-up over tuned %s of %v in steps and %v in seconds",
		own.Name, b.Reference.Name, figure.Ratio(own.Steps), figure.Ratio(own.Seconds()))
	terms := fmt.Sprintf("optzoo's %s (version %d, %s track%s)", b.Suite.Name, Version, own.Track,
		when(own.Track == Tuned && own.TuningSeed != b.Suite.TuningSeed, fmt.Sprintf(", with tuning seed %d", own.TuningSeed)))
	marks := when(own.marked() > 0, fmt.Sprintf(" On %s, some or all seeds count at an end of the scale.", figure.Count(own.marked(), "workload")))
	if b.Partial() {
		return fmt.Sprintf("A partial result, on only %s of %s: %s (with 95%% confidence intervals).%s", strings.Join(b.workloadNames(), ", "), terms, result, marks)
	}
	rivals := slices.DeleteFunc(slices.Clone(standings), func(s Standing) bool { return s.Stored && s.Name == own.Name })
	rank := 1 + slices.IndexFunc(rivals, func(s Standing) bool { return s.Entry == own.Entry })
	return fmt.Sprintf("On %s, %s (geometric means over %s, with 95%% confidence intervals), and ranks %d of %d in steps.%s",
		terms, result, figure.Count(len(b.Workloads), "workload"), rank, len(rivals), marks)
}

// Bars draws the speed-ups in steps as text, for a terminal.
func Bars(standings []Standing) document.Table {
	const longestBar = 50
	table := document.Table{Columns: []document.Column{{Title: "optimizer"}, {Title: "speed-up in steps"}}}
	for _, s := range standings {
		bar := strings.Repeat("█", int(math.Ceil(longestBar*(s.Steps.Median/standings[0].Steps.Median))))
		table.Rows = append(table.Rows, []document.Cell{{Text: s.label()}, {Text: bar + " " + figure.Ratio(s.Steps).Median}})
	}
	return table
}

// when is the text if the condition is true, and otherwise nothing.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
