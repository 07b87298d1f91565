// Package chart draws curves, bands, dots and bars with gonum/plot, as SVG or PDF.
// It takes any numbers: what is infinite, NaN or off an axis never stops a drawing.
package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/optzoo/optzoo/host/report/document"
)

// Chart is one plot.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	Small  bool // one of many side by side, without a legend
	Size   Size
	// SkipsStart fits the vertical axis to the curves without their first 5%, whose steep fall would flatten the rest.
	SkipsStart bool
}

// Series is the points of one optimizer, or of one thing to compare with.
type Series struct {
	Name   string // in the legend, unless empty
	Style  int    // equal numbers look alike on every chart; Neutral is grey
	Shape  Shape
	Points []Point
	// Provisional draws a line dotted.
	Provisional bool
	// Bare leaves the markers off a line, where they could be taken for measurements.
	Bare bool
	// Variant tells apart several series of one Style.
	Variant Variant
	// Texts has a figure to write beside each of the Bars.
	Texts []string
}

// Variant is one of several looks within a style, from light to dark. The zero value is the style itself.
type Variant struct{ Index, Of int }

// Point is a value, and the band around it if High is above Low.
// An infinite Y is a failure: a gap in a line, and a cross on the edge among dots.
type Point struct{ X, Y, Low, High float64 }

// Shape is the way in which a series joins its points.
type Shape int

// The shapes.
const (
	Line   Shape = iota
	Stairs       // each value holds until the next
	Dots
	Rings  // drawn around dots, to single them out
	Joined // dots with a line through them
	Bars   // horizontal, from zero to X, with Low and High along X too
)

// fontSlack leaves room for a wider font, where a browser has none of those that the SVG names.
const fontSlack = 1.15

var (
	ink       = color.Gray{Y: 0x22}
	gridColor = color.Gray{Y: 0xdc}
)

func (c *Chart) draw(target vg.Canvas, l layout) {
	if l.zoom != 1 {
		target.Scale(l.zoom, l.zoom)
	}
	canvas := draw.NewCanvas(target, l.width, l.height)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	canvas = l.key.draw(draw.Crop(canvas, margin/2, -margin, margin/2, -margin))

	titleSize, labelSize := vg.Length(13), vg.Length(11)
	switch {
	case c.Size != Size{}:
		titleSize = labelSize
	case c.Small:
		titleSize, labelSize = 11, 9.5
	}
	room := canvas.Size()
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text = fit(c.Title, titleSize, room.X)
	p.Title.TextStyle.Font = sans(titleSize)
	p.Title.Padding = margin
	x, y := c.scales()
	x.apply(&p.X, labelSize, room.X-4*labelSize, (room.X-4*labelSize)/vg.Length(max(len(x.Marks), 1)))
	y.apply(&p.Y, labelSize, room.Y-2*labelSize, room.X/2.5)

	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = gridColor, gridColor
	if y.Named {
		grid.Horizontal.Color = nil
	}
	p.Add(grid, painter{c.Series, x, y})
	p.Draw(canvas)
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func textStyle(size vg.Length, shade color.Color) text.Style {
	return text.Style{Color: shade, Font: sans(size), YAlign: draw.YCenter, Handler: plot.DefaultTextHandler}
}

// fit shortens a text until it is no wider than room.
func fit(label string, size, room vg.Length) string {
	const longest, shortest = 120, 5
	label = shorten(label, longest)
	fitted := label
	for length := len([]rune(label)); length >= shortest && fontSlack*textStyle(size, ink).Width(fitted) > room; length-- {
		fitted = shorten(label, length)
	}
	return fitted
}

// shorten cuts out the middle of a long text, since names tend to differ at their ends.
func shorten(label string, length int) string {
	runes := []rune(document.Printable(label))
	if len(runes) <= length {
		return string(runes)
	}
	return string(runes[:length/2]) + "…" + string(runes[len(runes)-length/2+1:])
}
