package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/optzoo/optzoo/host/board"
	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
)

//go:embed leaderboard.md.tmpl
var leaderboardLayout string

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

type leaderboardPage struct {
	*board.Board
	Version            int
	Tracks             []trackPart
	Workloads, NanoGPT string
	// Changed has the specs of the rows that fix a setting, which their entries' names don't show.
	Changed []string
}

type trackPart struct {
	Name          board.Track
	Chart, Tables string
	Missing       []string
}

// renderLeaderboard gives the page and its charts, by their names in docs.
func renderLeaderboard(b *board.Board) (map[string][]byte, error) {
	if err := errors.Join(b.Faults...); err != nil {
		return nil, err
	}
	files, page := map[string][]byte{}, leaderboardPage{Board: b, Version: board.Version}
	for _, track := range board.Tracks() {
		part := trackPart{Name: track, Missing: b.Missing(track)}
		if b.Reference != nil {
			standings := b.Standings(track)
			part.Tables = markdown(b.Section(track, standings))
			if len(standings) > 0 {
				var svg bytes.Buffer
				bars := b.Chart(track, standings)
				if err := bars.WriteSVG(&svg); err != nil {
					return nil, err
				}
				part.Chart = "leaderboard." + string(track) + ".svg"
				files[part.Chart] = svg.Bytes()
			}
		}
		page.Tracks = append(page.Tracks, part)
	}
	if b.Reference != nil {
		page.Workloads = markdown(workloadSection(b))
	}
	page.NanoGPT = markdown(nanoGPTSection(b))
	for _, row := range b.Suite.Rows {
		if row.Rerun == nil && len(row.Parsed.Settings) > 0 {
			page.Changed = append(page.Changed, row.Spec)
		}
	}

	var text bytes.Buffer
	err := template.Must(template.New("page").Parse(leaderboardLayout)).Execute(&text, page)
	files["leaderboard.md"] = text.Bytes()
	return files, err
}

// markdown writes a section without its heading.
func markdown(section document.Section) string {
	var text strings.Builder
	_ = document.WriteMarkdown(&text, []document.Section{section}) // a Builder can't fail
	_, body, _ := strings.Cut(text.String(), "\n")
	return strings.TrimSpace(body)
}

// workloadSection describes each workload, with the reference's median score at each length.
func workloadSection(b *board.Board) (section document.Section) {
	table := document.Table{Columns: []document.Column{{Title: "workload"}, {Title: "task"}, {Title: "steps", Numeric: true}, {Title: "metric"}}}
	var budgets []string
	for _, m := range b.Reference.On(b.Workloads[0].Name) {
		table.Columns = append(table.Columns, document.Column{Title: fmt.Sprintf("×%g", m.Length), Numeric: true})
		budgets = append(budgets, fmt.Sprintf("%g at ×%g", m.Budget, m.Length))
	}
	section.Lists = []document.List{{Title: "Its tuning budgets, in runs of each length, were " + strings.Join(budgets, ", ") + "."}}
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
	var standings []board.Standing
	if b.Reference != nil {
		standings = b.Standings(board.Tuned)
	}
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
