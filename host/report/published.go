package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/suite"
)

// publishedFigure is one of a paper's numbers. Its row is nil if the run lacks the task or the optimizer.
type publishedFigure struct {
	suite.Published
	label string
	row   *analysis.Row
}

func (r *Report) publishedFigures() []publishedFigure {
	var figures []publishedFigure
	for _, published := range r.study.Run.Published {
		for _, label := range slices.Sorted(maps.Keys(published.Values)) {
			tasks := r.whole.TasksOf(published.Task)
			if len(tasks) == 0 {
				figures = append(figures, publishedFigure{Published: published, label: label})
			}
			for _, task := range tasks {
				beside := published
				beside.Task = task.Name
				figures = append(figures, publishedFigure{beside, label, task.Row(label)})
			}
		}
	}
	return figures
}

func (p publishedFigure) shorter() bool {
	return p.row != nil && p.row.StepsTaken().Median < float64(p.row.Task.FullSteps)
}

func (r *Report) publishedSection() document.Section {
	section := document.Section{Title: "Published figures", Lines: []string{"Ours is the median over seeds, with " + inBrackets + "."}}
	table := document.Table{Subject: []string{"published"}, Columns: []document.Column{
		textColumn("task"), textColumn("optimizer"), textColumn("metric"), numberColumn("published"), numberColumn("ours"),
	}}
	for _, entry := range r.publishedFigures() {
		if entry.row == nil {
			continue
		}
		published := section.Cell(figure.Value(entry.Metric, entry.Values[entry.label]), entry.Source)
		shorter := fmt.Sprintf("shorter than published: %.0f of %d steps", entry.row.StepsTaken().Median, entry.row.Task.FullSteps)
		ours := section.Noted(summaryCell(&section, entry.row, entry.Metric), when(entry.shorter(), shorter))
		table.Rows = append(table.Rows, []document.Cell{
			section.Cell(entry.Task), labelCell(&section, entry.row), section.Cell(entry.Metric.Title()), published, ours,
		})
	}
	section.Add(table)
	return section
}
