package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/store"
)

const (
	closeCallNote   = "a close call: the second finalist was ahead on one of the tuning seeds"
	unconfirmedNote = "not confirmed: the budget left no room for finalists at full length"
	fallbackNote    = "not confirmed: every finalist failed at full length, so this is a runner-up of the shorter trials"
)

// addWinners adds the table of what each row was given for tuning, what it chose, and by how much that won.
func addWinners(section *document.Section, task *analysis.Task) {
	if !slices.ContainsFunc(task.Ranked, (*analysis.Row).Tuned) {
		return
	}
	table := document.Table{
		Caption: fmt.Sprintf("%s, chosen on %s", task.Name, figure.Name(task.Metric.TunedOn())),
		Subject: []string{task.Name, "tuning"},
		Columns: []document.Column{
			textColumn("optimizer"), textColumn("winner"), numberColumn("score"), textColumn("runners-up"),
			numberColumn("budget"), numberColumn("spent"), numberColumn("trials"), numberColumn("failed"),
		},
	}
	if length := commonLength(task); length != (store.Length{}) {
		table.Caption += " after " + lengthText(length)
	}
	for _, row := range task.All() {
		switch {
		case row.Tuned():
			table.Rows = append(table.Rows, slices.Concat(plainCells(row.Label, winnerText(row)), contenderCells(section, row), plainCells(
				lengthText(row.Allowance()), percent(row.SpentShare()), strconv.Itoa(len(row.Tuning)), strconv.Itoa(row.TuningFailures()))))
		case row.NotApplicable == "":
			table.Rows = append(table.Rows, plainCells(label(row), "not tuned", figure.Absent, figure.Absent, "none", figure.Absent, "0", "0"))
		}
	}
	section.Add(table)
}

// commonLength is that of the trials that chose the winners, or zero if the rows differ in it.
func commonLength(task *analysis.Task) store.Length {
	var lengths []store.Length
	for _, row := range task.All() {
		if given, trials := row.Allowance(), len(row.Tuning); len(row.Rounds) > 0 {
			lengths = append(lengths, row.Rounds[len(row.Rounds)-1].Each)
		} else if trials > 0 {
			lengths = append(lengths, store.Length{Steps: given.Steps / trials, Seconds: given.Seconds / float64(trials)})
		}
	}
	if lengths = slices.Compact(lengths); len(lengths) == 1 {
		return lengths[0]
	}
	return store.Length{}
}

func winnerText(row *analysis.Row) string {
	switch {
	case row.Winner == nil && len(row.Final) == 0:
		return "not yet chosen"
	case row.Winner == nil:
		return "none"
	}
	var values []string
	for _, dimension := range row.Space {
		values = append(values, dimension.Name+"="+row.Settings[dimension.Name])
	}
	return strings.Join(values, " ")
}

// contenderCells are the winner's score, and how far behind it each runner-up was.
func contenderCells(section *document.Section, row *analysis.Row) []document.Cell {
	metric, scores := row.Task.Metric.TunedOn(), row.Contenders()
	if row.Winner == nil || len(scores) == 0 {
		return plainCells(figure.Absent, figure.Absent)
	}
	if len(row.Finalists) > 0 && row.Finalists[0].Score == nil {
		return []document.Cell{section.Cell(figure.Absent, fallbackNote), section.Cell("failed")}
	}
	var gaps []string
	for _, score := range scores[1:] {
		switch {
		case !stats.Finite(score):
			gaps = append(gaps, "failed")
		case row.Task.Tied(metric, scores[0], score):
			gaps = append(gaps, "tie")
		case metric.IsAccuracy():
			gaps = append(gaps, figure.Change(metric, score-scores[0]))
		default:
			gaps = append(gaps, figure.Percent(stats.Relative(scores[0], score)))
		}
	}
	if gaps == nil {
		gaps = []string{"none"}
	}
	return []document.Cell{
		section.Cell(figure.Value(metric, scores[0]), when(len(row.Rounds) > 0 && len(row.Finalists) == 0, unconfirmedNote)),
		section.Cell(strings.Join(gaps, ", "), when(row.CloseCall(), closeCallNote)),
	}
}

func (r *Report) tuningPlots(task *analysis.Task) []plot {
	plots := []plot{r.budgetPlot(task)}
	for _, row := range task.Ranked {
		for _, dimension := range row.Space {
			plots = append(plots, r.sensitivityPlot(row, dimension))
		}
	}
	return plots
}

// budgetPlot shows what a smaller tuning budget would have found.
func (r *Report) budgetPlot(task *analysis.Task) plot {
	y, unit := scoreAxis(task.Metric.TunedOn())
	y.Label = "best " + y.Label
	p := plot{
		Chart:   chart.Chart{Title: task.Name + ": best result against tuning trials", X: chart.Axis{Label: "trials", Whole: true}, Y: y},
		subject: []string{task.Name, "tuning"},
		caption: "The best of the first n trials. A line that is still improving at the right would gain from a larger budget.",
	}
	for _, row := range task.Ranked {
		var points []chart.Point
		for i, best := range row.BestSoFar() {
			if i > 0 && row.RoundOf(i).Each != row.RoundOf(i-1).Each {
				points = append(points, chart.Point{X: float64(i + 1), Y: math.NaN()})
				p.caption = "The best so far among trials of one length. A line starts afresh where the trials get longer."
			}
			points = append(points, chart.Point{X: float64(i + 1), Y: unit * best})
		}
		p.add(r, row.Label, chart.Stairs, points)
	}
	return p
}

// sensitivityPlot shows every tuning trial of a row against one hyperparameter.
func (r *Report) sensitivityPlot(row *analysis.Row, dimension store.Dimension) plot {
	y, unit := scoreAxis(row.Task.Metric.TunedOn())
	p := plot{
		Chart:   chart.Chart{Title: row.Label, X: chart.Axis{Label: dimension.Name, Log: dimension.Log}, Y: y, Small: true},
		subject: []string{row.Task.Name, "sensitivity", row.Label, dimension.Name},
	}
	if dimension.Choice {
		p.X = choiceAxis(dimension.Name, dimension.Values)
	}
	dots := chart.Series{Style: r.styles[row.Label], Shape: chart.Dots}
	shorter := chart.Series{Style: dots.Style, Shape: chart.Dots, Provisional: true}
	winner := chart.Series{Shape: chart.Rings}
	for i, score := range row.TuningScores() {
		value, searched := row.Tuning[i].Point[dimension.Name]
		if dimension.Choice {
			place := slices.Index(dimension.Values, row.Tuning[i].Choices[dimension.Name])
			value, searched = float64(place), place >= 0
		}
		if !searched || math.IsNaN(score) {
			continue
		}
		point := chart.Point{X: value, Y: unit * score}
		if row.RoundOf(i).Each == row.RoundOf(len(row.Tuning)-1).Each {
			dots.Points = append(dots.Points, point)
		} else {
			shorter.Points = append(shorter.Points, point)
		}
		if row.Winner != nil && *row.Winner == i {
			winner.Points = append(winner.Points, point)
		}
	}
	if len(dots.Points)+len(shorter.Points) > 0 {
		p.Series = []chart.Series{winner, dots, shorter}
	}
	return p
}
