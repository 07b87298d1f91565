package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	legendFont   vg.Length = 10
	legendRow    vg.Length = 15
	legendSwatch vg.Length = 24
	legendGap    vg.Length = 10
	legendLength           = 40 // characters
)

// legend stands to the right of the plot, where it covers no curve. Each name has its series' colour.
type legend struct {
	series []Series
	width  vg.Length
}

func newLegend(all []Series) legend {
	var key legend
	for _, series := range all {
		if series.Name == "" {
			continue
		}
		series.Name = shorten(series.Name, legendLength)
		key.series = append(key.series, series)
		key.width = max(key.width, textStyle(legendFont, ink).Width(series.Name)+legendSwatch+2*legendGap)
	}
	return key
}

func (l legend) height() vg.Length { return vg.Length(len(l.series)+1) * legendRow }

func (l legend) draw(canvas draw.Canvas, corner vg.Point) {
	for i, series := range l.series {
		style := lookOf(series.Style)
		left, y := corner.X+legendGap, corner.Y-(vg.Length(i)+0.5)*legendRow
		middle := vg.Point{X: left + legendSwatch/2, Y: y}
		switch series.Shape {
		case Line, Stairs:
			canvas.StrokeLine2(style.line(), left, y, left+legendSwatch, y)
			if style.marker != nil {
				style.mark(canvas, middle)
			}
		case Dots:
			style.mark(canvas, middle)
		case Rings:
			ring(canvas, middle)
		}
		canvas.FillText(textStyle(legendFont, style.color), vg.Point{X: left + legendSwatch + legendGap/2, Y: y + 1}, series.Name)
	}
}
