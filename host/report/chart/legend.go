package chart

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/optzoo/optzoo/internal/finite"
)

const (
	legendFont   vg.Length = 11
	legendRow    vg.Length = 17
	legendSwatch vg.Length = 24
	legendGap    vg.Length = 10
	legendWidth  vg.Length = 140 // at least, so that most charts have one size
	legendLength           = 40  // characters
)

// legend stands to the right of the plot or under it, where it covers no curve. Each name has its series' colour.
type legend struct {
	series []Series
	// beside and below are the room that it takes. One of them is zero.
	beside, below vg.Length
	// offsets place each entry under the plot, to the right and down.
	offsets []vg.Point
}

func newLegend(all []Series) legend {
	key := legend{beside: legendWidth}
	for _, series := range all {
		if series.Name == "" {
			continue
		}
		series.Name = shorten(series.Name, legendLength)
		key.series = append(key.series, series)
		key.beside = max(key.beside, entryWidth(series))
	}
	return key
}

func entryWidth(series Series) vg.Length {
	return fontSlack*textStyle(legendFont, ink).Width(series.Name) + legendSwatch + 1.5*legendGap
}

// under sets the entries in lines of this width, in the order of the series.
func (l legend) under(width vg.Length) legend {
	key := legend{}
	var at vg.Point
	for _, series := range l.series {
		series.Name = fit(series.Name, legendFont, width-entryWidth(Series{}))
		if at.X > 0 && at.X+entryWidth(series) > width {
			at = vg.Point{Y: at.Y + legendRow}
		}
		key.series, key.offsets, key.below = append(key.series, series), append(key.offsets, at), at.Y+legendRow+margin/2
		at.X += entryWidth(series)
	}
	return key
}

// byEnds lists the series from top to bottom, as the ends of the curves lie. Variants are easier to find in their own order.
func (l legend) byEnds() []Series {
	if slices.ContainsFunc(l.series, func(series Series) bool { return series.Variant.Of > 1 }) {
		return l.series
	}
	return slices.SortedStableFunc(slices.Values(l.series), func(a, b Series) int { return cmp.Compare(b.end(), a.end()) })
}

// end is the height at which a series ends. A neutral one sorts below all others.
func (s Series) end() float64 {
	for _, point := range slices.Backward(s.Points) {
		if finite.Is(point.Y) && s.Style != Neutral {
			return point.Y
		}
	}
	return math.Inf(-1)
}

func (l legend) height() vg.Length { return vg.Length(len(l.series)+1) * legendRow }

// draw returns what is left of the canvas.
func (l legend) draw(canvas draw.Canvas) draw.Canvas {
	rest := draw.Crop(canvas, 0, -l.beside, l.below, 0)
	if l.beside > 0 {
		for i, series := range l.byEnds() {
			drawEntry(canvas, series, vg.Point{X: rest.Max.X, Y: rest.Max.Y - vg.Length(i+1)*legendRow})
		}
	}
	for i, offset := range l.offsets {
		drawEntry(canvas, l.series[i], vg.Point{X: rest.Min.X + offset.X, Y: rest.Min.Y - margin/2 - offset.Y})
	}
	return rest
}

// drawEntry takes the entry's top left corner.
func drawEntry(canvas draw.Canvas, series Series, corner vg.Point) {
	style := series.look()
	left, y := corner.X+legendGap, corner.Y-legendRow/2
	middle := vg.Point{X: left + legendSwatch/2, Y: y}
	switch series.Shape {
	case Line, Stairs, Joined:
		canvas.StrokeLine2(style.line(), left, y, left+legendSwatch, y)
		if style.marker != nil {
			style.mark(canvas, middle)
		}
	case Dots:
		style.mark(canvas, middle)
	case Rings:
		ring(canvas, middle)
	case Bars:
		fillBox(canvas, style.bar(), vg.Point{X: left, Y: y - 5}, vg.Point{X: left + legendSwatch, Y: y + 5})
	}
	canvas.FillText(textStyle(legendFont, style.color), vg.Point{X: left + legendSwatch + legendGap/2, Y: y + 1}, series.Name)
}
