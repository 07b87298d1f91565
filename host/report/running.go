package report

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/suite/metric"
)

// runningSection lists the trials under way. The time of each one's last word shows if it was killed.
func (r *Report) runningSection() document.Section {
	section := document.Section{Title: "Running trials"}
	table := document.Table{Subject: []string{"running"}, Columns: []document.Column{
		textColumn("task"), textColumn("optimizer"), textColumn("trial"), numberColumn("step"), numberColumn("batch loss"), textColumn("last heard"),
	}}
	for _, row := range r.study.Rows() {
		for _, trial := range slices.Concat(row.Tuning, row.Final) {
			running := row.Source.Unfinished.Of(trial.ID)
			if running == nil || trial.Result != nil {
				continue
			}
			name, step := fmt.Sprintf("seed %d", trial.Seed), strconv.Itoa(running.Step)
			if running.Result.Key.Phase == store.Tuning {
				name = "tuning"
			}
			if row.Task.TimeBudget == 0 {
				step += fmt.Sprintf(" of %d", running.Result.Key.Steps)
			}
			table.Rows = append(table.Rows, plainCells(
				row.Task.Name, row.Label, name, step, figure.Value(metric.TrainLoss, running.Loss), running.Updated.UTC().Format(time.RFC3339)))
		}
	}
	section.Add(table)
	return section
}
