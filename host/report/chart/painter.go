package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/optzoo/optzoo/internal/finite"
)

// painter is the plot.Plotter that draws all of a chart's series.
type painter struct {
	series []Series
	x, y   scale
}

// Plot draws every band before any line, and the first series last, on top.
func (p painter) Plot(canvas draw.Canvas, _ *plot.Plot) {
	for _, series := range p.series {
		if series.Shape != Bars {
			p.band(canvas, series)
		}
	}
	for i, series := range slices.Backward(p.series) {
		switch series.Shape {
		case Line, Stairs:
			p.curve(canvas, series, float64(i)/float64(len(p.series)))
		case Dots, Rings:
			p.dots(canvas, series)
		case Joined:
			p.curve(canvas, series, 0)
			p.dots(canvas, series)
		case Bars:
			p.bars(canvas, series)
		}
	}
	for _, f := range p.failures(canvas) {
		cross(canvas, draw.LineStyle{Color: f.color, Width: 1.3}, f.at)
	}
	for _, series := range p.series {
		p.barTexts(canvas, series)
	}
}

// at finds the place of a point that is given in the axes' units.
func (p painter) at(canvas draw.Canvas, x, y float64) vg.Point {
	return vg.Point{
		X: canvas.X((x - p.x.low) / (p.x.high - p.x.low)),
		Y: canvas.Y((y - p.y.low) / (p.y.high - p.y.low)),
	}
}

// inside finds the place of a point of the data, moved to the edge if it lies outside.
func (p painter) inside(canvas draw.Canvas, x, y float64) vg.Point {
	return p.at(canvas, p.x.clamp(x), p.y.clamp(y))
}

// toward finds the place of a point of the data, which may lie outside.
func (p painter) toward(canvas draw.Canvas, x, y float64) vg.Point {
	return p.at(canvas, p.x.reach(x), p.y.reach(y))
}

// runs splits a series at its gaps.
func (p painter) runs(series Series) [][]Point {
	runs := [][]Point{nil}
	for _, point := range series.Points {
		last := len(runs) - 1
		if finite.Is(p.x.place(point.X)) && finite.Is(point.Y) {
			runs[last] = append(runs[last], point)
		} else if runs[last] != nil {
			runs = append(runs, nil)
		}
	}
	return runs
}

func (p painter) band(canvas draw.Canvas, series Series) {
	corner := func(x, y float64) vg.Point {
		if !finite.Is(y) { // or else the band would be open as far as the neighbouring points
			return p.at(canvas, p.x.reach(x), p.y.clamp(y))
		}
		return p.toward(canvas, x, y)
	}
	for _, run := range p.runs(series) {
		if !slices.ContainsFunc(run, func(point Point) bool { return point.High > point.Low }) {
			continue
		}
		outline := make([]vg.Point, 2*len(run))
		for i, point := range run {
			low, high := point.Y, point.Y
			if point.High > point.Low {
				low, high = point.Low, point.High
			}
			outline[i], outline[len(outline)-1-i] = corner(point.X, low), corner(point.X, high)
		}
		canvas.FillPolygon(series.look().band(len(p.series)), canvas.ClipPolygonXY(outline))
	}
}

// curve draws a line with a few markers. The phase, from 0 to 1, staggers
// them, so that curves that coincide can still be seen.
func (p painter) curve(canvas draw.Canvas, series Series, phase float64) {
	style := series.look()
	for _, run := range p.runs(series) {
		var line []vg.Point
		for i, point := range run {
			at := p.toward(canvas, point.X, point.Y)
			if series.Shape == Stairs && i > 0 {
				line = append(line, vg.Point{X: at.X, Y: line[len(line)-1].Y})
			}
			line = append(line, at)
		}
		canvas.StrokeLines(style.line(), canvas.ClipLinesXY(line)...)
		if len(line) > 0 && style.marker != nil && series.Shape != Joined && !series.Bare {
			places := markerPlaces(line, canvas.Size().X/4, phase)
			style.mark(canvas, slices.DeleteFunc(places, func(at vg.Point) bool { return !canvas.Contains(at) })...)
		}
	}
}

// markerPlaces picks the points of a line at even distances to the right, and its end.
func markerPlaces(line []vg.Point, spacing vg.Length, phase float64) []vg.Point {
	places := []vg.Point{line[len(line)-1]}
	next := line[0].X + spacing*vg.Length(1-phase)
	for i := 1; i < len(line); i++ {
		from, to := line[i-1], line[i]
		for ; next < to.X; next += spacing {
			places = append(places, from.Add(to.Sub(from).Scale((next-from.X)/(to.X-from.X))))
		}
	}
	return places
}

func (p painter) dots(canvas draw.Canvas, series Series) {
	style := series.look()
	var places []vg.Point
	for _, point := range series.Points {
		if math.IsNaN(point.X) || math.IsNaN(point.Y) || !p.x.limits.hold(point.X) {
			continue
		}
		at := p.inside(canvas, point.X, point.Y)
		switch {
		case finite.Is(point.Y) && (!p.y.limits.hold(point.Y) || series.Shape == Joined && p.y.place(point.Y) > p.y.high):
			// On the edge it would be read as a value.
		case series.Shape == Rings:
			ring(canvas, at)
		case math.IsInf(point.Y, 0):
			if series.Shape != Joined { // failures places those
				cross(canvas, draw.LineStyle{Color: ink, Width: 0.5}, at)
			}
		default:
			places = append(places, at)
		}
	}
	style.mark(canvas, places...)
}

// failure is the cross of a joined series, which only its color tells from the others.
type failure struct {
	at    vg.Point
	color color.Color
}

// failures stacks the crosses that share a place, from the edge inward, over at most a third of the height.
func (p painter) failures(canvas draw.Canvas) (all []failure) {
	stacks := map[vg.Point][]int{}
	for _, series := range p.series {
		for _, point := range series.Points {
			if series.Shape == Joined && math.IsInf(point.Y, 0) && !math.IsNaN(point.X) && p.x.limits.hold(point.X) {
				at := p.inside(canvas, point.X, point.Y)
				stacks[at] = append(stacks[at], len(all))
				all = append(all, failure{at, series.look().color})
			}
		}
	}
	for edge, stack := range stacks {
		step := min(1.3*crossWidth, canvas.Size().Y/3/vg.Length(len(stack)))
		if edge.Y > canvas.Center().Y {
			step = -step
		}
		for level, i := range stack {
			all[i].at.Y += vg.Length(level) * step
		}
	}
	return all
}
