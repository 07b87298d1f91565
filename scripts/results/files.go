package main

import (
	"bytes"
	"path/filepath"
	"slices"

	"github.com/optzoo/optzoo/host/report"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/schema"
)

// files gives the content of each file to write, by its path: the pages, and the bar chart of the language model's speed-ups.
func (e *experiments) files() (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for name, path := range pages {
		if files[path], err = e.render(name); err != nil {
			return nil, err
		}
	}
	if language := e.Named("language"); language != nil {
		task := language.Report.Tasks[0]
		var svg bytes.Buffer
		bars := speedUps(task).Chart()
		err = bars.WriteSVG(&svg)
		files[filepath.Join("docs", "results", "language."+task.Name+"-speed-up.svg")] = svg.Bytes()
	}
	return files, err
}

func speedUps(task schema.Task) report.SpeedUps {
	bars := report.SpeedUps{Task: task.Name, Baseline: figure.Label(task.Baseline, rowOf(task, task.Baseline).Untuned), Metric: task.Metric}
	for _, row := range slices.Concat(task.Rows, task.Reruns) {
		bars.Contended = bars.Contended || slices.Contains(row.Notes, figure.Contended)
		if s := row.SpeedUp; s != nil {
			bars.Rows = append(bars.Rows, report.SpeedUpRow{Label: figure.Label(row.Label, row.Untuned), Steps: s.Steps.Bounds(), Seconds: s.Seconds.Bounds()})
		}
	}
	return bars
}
