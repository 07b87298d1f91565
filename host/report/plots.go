package report

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/chart"
	"github.com/optzoo/optzoo/host/report/figure"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

// plot is a chart with what a page and a folder need to show it.
type plot struct {
	chart.Chart
	// subject says what it shows, from the general to the particular. It names the plot's file.
	subject []string
	caption string
	// headline ranks the plots that could stand for their task in a summary. The highest does, and 0 never.
	headline int
	// allPlots sets the file's name, and the ID of the page's section.
	file, section string
}

// The ranks of headline.
const (
	curvesHeadline = 1 + iota
	findingHeadline
)

// taskPlots are the plots of one task that have something to show.
func (r *Report) taskPlots(task *analysis.Task) []plot {
	return drawable(slices.Concat(r.probePlots(task), r.trainingPlots(task), r.speedUpPlots(task), r.watchPlots(task), r.tuningPlots(task)))
}

func drawable(plots []plot) []plot {
	return slices.DeleteFunc(plots, func(p plot) bool { return len(p.Series) == 0 })
}

// add gives the plot a row's series and returns it, or nil if it has nothing to draw.
func (p *plot) add(r *Report, row *analysis.Row, shape chart.Shape, points []chart.Point) *chart.Series {
	if !slices.ContainsFunc(points, func(point chart.Point) bool { return finite.Is(point.Y) }) {
		return nil
	}
	p.Series = append(p.Series, chart.Series{Name: label(row), Style: r.styles[row.Label], Shape: shape, Points: points})
	return &p.Series[len(p.Series)-1]
}

// scoreAxis shows losses on a log scale and accuracies in percent. A score times unit is its place.
func scoreAxis(score metric.Metric) (axis chart.Axis, unit float64) {
	if score.IsAccuracy() {
		return chart.Axis{Label: score.Title() + " (%)"}, 100
	}
	return chart.Axis{Label: score.Title(), Log: true}, 1
}

func pointsOf(xs, ys []float64) []chart.Point {
	points := make([]chart.Point, len(xs))
	for i := range points {
		points[i] = chart.Point{X: xs[i], Y: ys[i]}
	}
	return points
}

func (r *Report) profilePlots() []plot {
	var plots []plot
	for _, cost := range metric.Of(metric.ToTarget) {
		profiles := r.profiles(cost)
		if profiles == nil {
			continue
		}
		p := plot{
			Chart: chart.Chart{
				Title: "Performance profile: " + cost.Title(),
				X:     chart.Axis{Label: "cost as a multiple of the lowest", Log: true},
				Y:     chart.Axis{Label: "tasks reached within that cost", Whole: true},
			},
			subject: []string{"profile", string(cost)},
			caption: "The left end counts wins, and the right end the targets reached at all. Lines at one count are drawn a little apart.",
		}
		if cost.IsTime() && r.study.Contended() {
			p.X.Label += " (contended)"
		}
		end := profileEnd(profiles)
		for i, profile := range profiles {
			// Counts are whole, so many lines would lie on top of each other.
			offset := min(0.04, 0.5/float64(len(profiles))) * (float64(len(profiles)-1)/2 - float64(i))
			rises := profile[profile.Within(1):profile.Within(end)]
			var points []chart.Point
			for _, factor := range slices.Concat([]float64{1}, rises, []float64{end}) {
				points = append(points, chart.Point{X: factor, Y: float64(profile.Within(factor)) + offset})
			}
			name := r.study.Labels[i]
			p.Series = append(p.Series, chart.Series{
				Name: figure.Label(name, untunedOnAny(r.study.Tasks, name)), Style: r.styles[name], Shape: chart.Stairs, Points: points,
			})
		}
		plots = append(plots, p)
	}
	return plots
}

// profileEnd is a factor a little past the last rise of any profile.
func profileEnd(profiles []stats.Profile) float64 {
	const furthest = 1e6
	last := 2.0
	for _, profile := range profiles {
		if count := profile.Within(furthest); count > 0 {
			last = max(last, profile[count-1])
		}
	}
	return math.Pow(last, 1.08)
}
