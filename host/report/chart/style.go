package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Neutral is the style of a series that is only there for reference.
const Neutral = -1

// palette is dark enough for text on white. Markers tell the series apart without it.
var palette = []color.NRGBA{
	{R: 0x1f, G: 0x6f, B: 0xc5}, {R: 0xe0, G: 0x70, B: 0x00}, {R: 0x1a, G: 0x8f, B: 0x35},
	{R: 0xd6, G: 0x1f, B: 0x2c}, {R: 0x86, G: 0x45, B: 0xd0}, {R: 0x82, G: 0x4d, B: 0x2a},
	{R: 0xe0, G: 0x45, B: 0xb0}, {R: 0x00, G: 0x9f, B: 0xb0}, {R: 0x96, G: 0x93, B: 0x00},
	{R: 0x14, G: 0x1e, B: 0x6e}, {R: 0x66, G: 0x78, B: 0x88}, {R: 0x80, G: 0x0a, B: 0x48},
}

var dashes = [][]vg.Length{nil, {5, 2.5}, {1.5, 2}}

// markers are polygons around the origin: diamond, square, and triangles up, down and sideways.
// Their number is coprime to the palette's, so a colour that returns has another marker.
var markers = [][]vg.Point{
	{{X: 0, Y: 1.3}, {X: 1.3, Y: 0}, {X: 0, Y: -1.3}, {X: -1.3, Y: 0}},
	{{X: -0.9, Y: 0.9}, {X: 0.9, Y: 0.9}, {X: 0.9, Y: -0.9}, {X: -0.9, Y: -0.9}},
	{{X: 0, Y: 1.3}, {X: 1.2, Y: -0.9}, {X: -1.2, Y: -0.9}},
	{{X: 0, Y: -1.3}, {X: 1.2, Y: 0.9}, {X: -1.2, Y: 0.9}},
	{{X: 1.3, Y: 0}, {X: -0.9, Y: 1.2}, {X: -0.9, Y: -1.2}},
}

const markerRadius = 2.6

// look is how one series is drawn.
type look struct {
	color  color.NRGBA
	dashes []vg.Length
	marker []vg.Point
}

func lookOf(style int) look {
	if style == Neutral {
		return look{color.NRGBA{R: 0x70, G: 0x70, B: 0x70, A: 0xff}, dashes[1], nil}
	}
	round := style / len(palette)
	shade := palette[style%len(palette)]
	shade.A = 0xff
	// An unseen change of colour keeps each series' own, which is how the HTML page picks one out.
	shade.B += uint8(round % 32)
	return look{shade, dashes[round%len(dashes)], markers[style%len(markers)]}
}

func (s Series) look() look {
	style := lookOf(s.Style)
	if v := s.Variant; v.Of > 1 {
		const lightest, darkest = 0.28, -0.6
		style.color = tint(style.color, lightest+(darkest-lightest)*float64(v.Index)/float64(v.Of-1))
		style.marker = markers[v.Index%len(markers)]
	}
	if s.Provisional {
		style.dashes = []vg.Length{1, 2.5}
	}
	return style
}

// tint moves a colour this share of the way to white or, if the share is negative, to black.
func tint(shade color.NRGBA, share float64) color.NRGBA {
	mix := func(channel uint8) uint8 {
		return uint8(math.Round(float64(channel)*(1-math.Abs(share)) + 0xff*max(share, 0)))
	}
	return color.NRGBA{R: mix(shade.R), G: mix(shade.G), B: mix(shade.B), A: 0xff}
}

// bar is light enough for a whisker to show on it.
func (l look) bar() color.Color { return tint(l.color, 0.35) }

func (l look) line() draw.LineStyle {
	return draw.LineStyle{Color: l.color, Width: 1.3, Dashes: l.dashes}
}

// band is the series' colour, the fainter the more series share the chart.
func (l look) band(among int) color.Color {
	opacity := min(max(0.6/float64(among), 0.04), 0.15)
	// The extra half step brings the very same colour back from premultiplication by alpha.
	widen := func(channel uint8) uint16 { return uint16(channel)*0x101 + 0x80 }
	return color.NRGBA64{R: widen(l.color.R), G: widen(l.color.G), B: widen(l.color.B), A: uint16(opacity * 0xffff)}
}

// mark draws the series' marker at each of the places, as one path.
func (l look) mark(canvas draw.Canvas, places ...vg.Point) {
	outline := l.marker
	if outline == nil {
		outline = markers[0]
	}
	var path vg.Path
	for _, at := range places {
		path.Move(at.Add(outline[0].Scale(markerRadius)))
		for _, corner := range outline[1:] {
			path.Line(at.Add(corner.Scale(markerRadius)))
		}
		path.Close()
	}
	if len(path) > 0 {
		canvas.SetColor(l.color)
		canvas.Fill(path)
	}
}

func ring(canvas draw.Canvas, at vg.Point) {
	const radius = 2.2 * markerRadius
	var circle vg.Path
	circle.Move(at.Add(vg.Point{X: radius}))
	circle.Arc(at, radius, 0, 2*math.Pi)
	circle.Close()
	canvas.SetLineStyle(draw.LineStyle{Color: ink, Width: 1})
	canvas.Stroke(circle)
}

const crossWidth = 2.4 * markerRadius

func cross(canvas draw.Canvas, line draw.LineStyle, at vg.Point) {
	const arm = crossWidth / 2
	canvas.StrokeLine2(line, at.X-arm, at.Y-arm, at.X+arm, at.Y+arm)
	canvas.StrokeLine2(line, at.X-arm, at.Y+arm, at.X+arm, at.Y-arm)
}
