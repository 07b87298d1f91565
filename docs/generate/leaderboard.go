package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/optzoo/optzoo/host/board"
	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/internal/spec"
)

const languageWorkload = "board-language"

// nanoGPT has the steps to the target in modded-nanogpt's optimizer track, with the baseline first.
var nanoGPT = []struct {
	method, optimizer string
	steps             int
}{
	{"AdamW", "adamw", 4950},
	{"Shampoo", "shampoo", 4100},
	{"PSGD with Hyperball", "psgd-kron", 3375},
	{"Muon", "muon", 3250},
	{"NorMuon", "normuon", 3250},
	{"SOAP with Hyperball", "soap", 3125},
}

// renderLeaderboard gives the page and its charts, by their names in docs.
func renderLeaderboard(b *board.Board) (files map[string][]byte, err error) {
	if err := errors.Join(b.Faults...); err != nil {
		return nil, err
	}
	files = map[string][]byte{}
	for _, track := range board.Tracks() {
		if standings := standingsOf(b, track); len(standings) > 0 {
			bars := b.Chart(track, standings)
			files[chartFile(track)] = bars.SVG()
		}
	}
	files["leaderboard.md"], err = execute("leaderboard.md.tmpl", b, template.FuncMap{
		"version": func() int { return board.Version }, "tracks": board.Tracks, "standingsOf": standingsOf, "chartFile": chartFile,
		"fixedSettings": fixedSettings, "markdown": markdown,
		"workloadSection": workloadSection, "stepCostSection": stepCostSection, "nanoGPTSection": nanoGPTSection,
	})
	return files, err
}

func chartFile(track board.Track) string { return "leaderboard." + string(track) + ".svg" }

// standingsOf gives none while the board lacks its reference.
func standingsOf(b *board.Board, track board.Track) []board.Standing {
	if b.Reference == nil {
		return nil
	}
	return b.Standings(track)
}

// markdown writes a section without its heading.
func markdown(section document.Section) string {
	var text strings.Builder
	_ = document.WriteMarkdown(&text, []document.Section{section}) // a Builder can't fail
	_, body, _ := strings.Cut(text.String(), "\n")
	return strings.TrimSpace(body)
}

// fixedSettings gives, as specs, what the entries' rows fix on any workload. An entry's name doesn't show it.
func fixedSettings(b *board.Board, track board.Track) (specs []string) {
	for _, entry := range b.Entries {
		if entry.Track != track {
			continue
		}
		fixed := map[string]string{}
		for _, w := range b.Workloads {
			own := b.Own(entry, w.Name)
			maps.Copy(fixed, own.Fixed)
			for key, searched := range own.Search {
				if len(searched.Values) == 1 {
					fixed[key] = searched.Values.Texts()[0]
				}
			}
		}
		if len(fixed) > 0 {
			specs = append(specs, spec.Spec{Name: entry.Optimizer, Settings: fixed}.String())
		}
	}
	return specs
}

// stepCostSection has the tuned entries' step costs, and where they were measured.
func stepCostSection(b *board.Board) (section document.Section) {
	table := document.Table{Columns: []document.Column{{Title: "optimizer"}}}
	for _, w := range b.Workloads {
		table.Columns = append(table.Columns, document.Column{Title: w.Name, Numeric: true})
	}
	table.Columns = append(table.Columns, document.Column{Title: "CPU"})
	for _, s := range standingsOf(b, board.Tuned) {
		row := []document.Cell{{Text: s.Name}}
		for _, w := range s.Workloads {
			row = append(row, document.Cell{Text: fmt.Sprintf("×%.2f", w.StepCost)})
		}
		table.Rows = append(table.Rows, append(row, document.Cell{Text: s.TimedOn.CPU + ", " + s.TimedOn.ISA}))
	}
	section.Add(table)
	return section
}

// workloadSection describes each workload, with the reference's median score at each length.
func workloadSection(b *board.Board) (section document.Section) {
	table := document.Table{Columns: []document.Column{{Title: "workload"}, {Title: "task"}, {Title: "steps", Numeric: true}, {Title: "metric"}}}
	var budgets []string
	for _, m := range b.Reference.On(b.Workloads[0].Name) {
		table.Columns = append(table.Columns, document.Column{Title: fmt.Sprintf("%g× steps", m.Length), Numeric: true})
		budgets = append(budgets, fmt.Sprintf("%g at %g×", m.Budget, m.Length))
	}
	section.Lists = []document.List{{Title: "Where its settings are not fixed, its tuning budgets were, in runs of each length: " + strings.Join(budgets, ", ") + "."}}
	for _, w := range b.Workloads {
		row := []document.Cell{{Text: w.Name}, {Text: w.Variant.Summary}, {Text: strconv.Itoa(w.Steps)}, {Text: w.Metric.Title()}}
		for _, m := range b.Reference.On(w.Name) {
			var scores []float64
			for _, score := range m.Scores {
				scores = append(scores, *cmp.Or(score, new(analysis.Direction(w.Metric).Worst())))
			}
			row = append(row, section.Cell(figure.Value(w.Metric, stats.Summarize(scores).Median), m.Failure))
		}
		table.Rows = append(table.Rows, row)
	}
	section.Add(table)
	return section
}

// nanoGPTSection sets each tuned entry of a method beside that method's figure.
func nanoGPTSection(b *board.Board) (section document.Section) {
	standings := standingsOf(b, board.Tuned)
	table := document.Table{Columns: []document.Column{
		{Title: "method"}, {Title: "steps there", Numeric: true}, {Title: "speed-up there", Numeric: true},
		{Title: "entry here"}, {Title: "speed-up here", Numeric: true},
	}}
	for _, theirs := range nanoGPT {
		figures := []document.Cell{
			{Text: theirs.method}, {Text: strconv.Itoa(theirs.steps)}, {Text: fmt.Sprintf("×%.2f", float64(nanoGPT[0].steps)/float64(theirs.steps))},
		}
		before := len(table.Rows)
		for _, ours := range standings {
			for _, w := range ours.Workloads {
				if ours.Optimizer == theirs.optimizer && w.Measured.Workload == languageWorkload {
					table.Rows = append(table.Rows, append(slices.Clone(figures), document.Cell{Text: ours.Name}, w.Cell(&section)))
				}
			}
		}
		if len(table.Rows) == before {
			table.Rows = append(table.Rows, append(figures, document.Cell{Text: "none yet"}, document.Cell{Text: figure.Absent}))
		}
	}
	section.Add(table)
	return section
}
