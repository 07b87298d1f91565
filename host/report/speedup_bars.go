package report

import (
	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/figure"
)

// SpeedUps is all that a bar chart of speed-ups shows.
type SpeedUps struct {
	Task, Baseline, AxisLabel string
	// Contended says that the times were taken beside other trials.
	Contended bool
	Rows      []SpeedUpRow
}

// SpeedUpRow is one optimizer's speed-up over the baseline.
type SpeedUpRow struct {
	Label          string
	Steps, Seconds analysis.Bracket
}

// Chart has two bars for each row, from the top down. A speed-up that is only bounded has the least bar that it can have.
func (s SpeedUps) Chart() chart.Chart {
	c := chart.Chart{
		Title: s.Task + ": speed-up over " + s.Baseline,
		X:     chart.Axis{Label: s.AxisLabel},
		Y:     chart.Axis{Named: true},
	}
	if len(s.Rows) == 0 {
		return c
	}
	steps := chart.Series{Name: "in steps", Style: 0, Shape: chart.Bars}
	seconds := chart.Series{Name: "in time" + when(s.Contended, " (contended)"), Style: 1, Shape: chart.Bars}
	for i, row := range s.Rows {
		at := float64(len(s.Rows) - 1 - i)
		c.Y.Marks = append(c.Y.Marks, chart.Mark{At: at, Label: row.Label})
		addBar(&steps, at+chart.BarWidth/2, row.Steps)
		addBar(&seconds, at-chart.BarWidth/2, row.Seconds)
	}
	level := chart.Series{Name: s.Baseline, Style: chart.Neutral, Points: []chart.Point{{X: 1, Y: -1}, {X: 1, Y: float64(len(s.Rows))}}}
	c.Series = []chart.Series{level, steps, seconds}
	return c
}

func addBar(series *chart.Series, at float64, bracket analysis.Bracket) {
	interval, text := bracket.Interval(), figure.SpeedUp(bracket).Median
	if bracket.Failed() {
		text = "failed"
	}
	series.Points = append(series.Points, chart.Point{X: interval.Median, Y: at, Low: interval.Low, High: interval.High})
	series.Texts = append(series.Texts, text)
}
