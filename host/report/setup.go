package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/store"
)

// setupSection lists the settings and versions that the results depend on.
func (r *Report) setupSection() document.Section {
	var section document.Section
	for _, run := range r.study.Sources {
		section.Lines = append(section.Lines, fmt.Sprintf(
			"Started %s. The same settings, seeds, numerics versions and thread count (%d) give the same bits on the same type of processor.",
			run.Started.UTC().Format(time.RFC3339), run.Threads))
	}

	machines := document.Table{Columns: []document.Column{
		textColumn("processor"), textColumn("kernels"), textColumn("system"), textColumn("Go"), textColumn("bench"),
	}}
	for _, m := range r.study.Machines() {
		machines.Rows = append(machines.Rows, plainCells(m.Processor(), m.Kernels(), m.OS+"/"+m.Arch, m.Go, m.Bench))
	}
	section.Add(machines)
	for _, task := range r.detailedTasks() {
		section.Add(settingsTable(task))
	}
	for _, series := range r.briefSeries() {
		section.Add(settingsTable(series.Tasks[0]))
	}
	return section
}

func settingsTable(task *analysis.Task) document.Table {
	table := document.Table{Columns: []document.Column{
		textColumn("optimizer"), textColumn("settings"), textColumn("precision"), textColumn("searched"), textColumn("numerics"),
	}}
	for _, row := range task.Ranked {
		if len(row.Results) == 0 {
			continue
		}
		key := row.Results[0].Key
		if table.Caption == "" {
			table.Caption = fmt.Sprintf("%s: %s, seeds %s, task and data %s, host numerics %d",
				task.Name, runLength(task), seedList(row), key.Problem, key.HostNumerics)
		}
		var ranges []string
		for _, d := range row.Space {
			ranges = append(ranges, rangeText(d))
		}
		table.Rows = append(table.Rows,
			plainCells(label(row), settingsText(row), row.Precision, strings.Join(ranges, ", "), key.OptimizerNumerics))
	}
	return table
}

func rangeText(d store.Dimension) string {
	if len(d.Values) > 0 {
		return d.Name + " among " + listed(d.Values)
	}
	return fmt.Sprintf("%s from %g to %g%s%s", d.Name, d.Low, d.High, when(d.Log, " (log)"), when(d.Grown, " (widened)"))
}

// seedList writes a row's seeds, as a range if none is skipped.
func seedList(row *analysis.Row) string {
	first, last := row.Final[0].Seed, row.Final[len(row.Final)-1].Seed
	if last > first && last-first == uint64(len(row.Final)-1) {
		return fmt.Sprintf("%d to %d", first, last)
	}
	seeds := make([]string, len(row.Final))
	for i, trial := range row.Final {
		seeds[i] = strconv.FormatUint(trial.Seed, 10)
	}
	return strings.Join(seeds, ", ")
}

func plainCells(texts ...string) []document.Cell {
	cells := make([]document.Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}
