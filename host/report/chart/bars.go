package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// BarWidth is a bar's thickness, along the vertical axis.
const BarWidth = 0.38

// bars draws each point as a bar from zero, with its interval as a whisker.
func (p painter) bars(canvas draw.Canvas, series Series) {
	whisker := draw.LineStyle{Color: ink, Width: 0.9}
	for _, point := range series.Points {
		if math.IsNaN(point.X) || math.IsNaN(point.Y) {
			continue
		}
		from, to := p.inside(canvas, 0, point.Y-BarWidth/2), p.inside(canvas, point.X, point.Y+BarWidth/2)
		fillBox(canvas, series.look().bar(), from, to)
		if !(point.High > point.Low) {
			continue
		}
		low, high := p.inside(canvas, point.Low, point.Y), p.inside(canvas, point.High, point.Y)
		canvas.StrokeLines(whisker, []vg.Point{low, high})
		for _, end := range []vg.Point{low, high} {
			// An end that is open, or off the axis, has no cap.
			if arm := (to.Y - from.Y) / 4; canvas.Min.X < end.X && end.X < canvas.Max.X {
				canvas.StrokeLine2(whisker, end.X, end.Y-arm, end.X, end.Y+arm)
			}
		}
	}
}

// barTexts writes after each whisker, or over it where that has no end.
func (p painter) barTexts(canvas draw.Canvas, series Series) {
	const gap = 4
	style := textStyle(9.5, ink)
	for i, text := range series.Texts {
		point := series.Points[i]
		if point.High > point.X && !math.IsInf(point.High, 1) {
			point.X = point.High
		}
		at, width := p.inside(canvas, point.X, point.Y), fontSlack*style.Width(text)
		at.X = min(at.X+gap, canvas.Max.X-width)
		fillBox(canvas, color.White, at.Sub(vg.Point{X: 1, Y: 5}), at.Add(vg.Point{X: width + 1, Y: 5}))
		canvas.FillText(style, at.Add(vg.Point{Y: 1}), text)
	}
}

func fillBox(canvas draw.Canvas, shade color.Color, from, to vg.Point) {
	canvas.FillPolygon(shade, []vg.Point{from, {X: to.X, Y: from.Y}, to, {X: from.X, Y: to.Y}})
}
