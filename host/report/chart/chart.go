// Package chart draws curves, bands and dots with gonum/plot, as SVG or PDF.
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
}

// Series is the points of one optimizer, or of one thing to compare with.
type Series struct {
	Name   string // in the legend, unless empty
	Style  int    // equal numbers look alike on every chart; Neutral is grey
	Shape  Shape
	Points []Point
	// Provisional draws a line dotted, and dots pale.
	Provisional bool
	// Bare leaves the markers off a line, where they could be taken for measurements.
	Bare bool
}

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
)

const (
	fullWidth   vg.Length = 440 // without the legend
	fullHeight  vg.Length = 350
	smallWidth  vg.Length = 230
	smallHeight vg.Length = 160
	margin      vg.Length = 8
)

var (
	ink       = color.Gray{Y: 0x22}
	gridColor = color.Gray{Y: 0xdc}
)

func (c *Chart) size() (width, height vg.Length) {
	if c.Small {
		return smallWidth, smallHeight
	}
	key := newLegend(c.Series)
	return fullWidth + key.width, max(fullHeight, key.height()+2*margin)
}

func (c *Chart) draw(canvas draw.Canvas) {
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	canvas = draw.Crop(canvas, margin/2, -margin, margin/2, -margin)

	titleSize, labelSize, titleLength := vg.Length(13), vg.Length(11), 60
	if c.Small {
		titleSize, labelSize, titleLength = 11, 9.5, 32
	} else {
		key := newLegend(c.Series)
		canvas.Max.X -= key.width
		key.draw(canvas, vg.Point{X: canvas.Max.X, Y: canvas.Max.Y - legendRow})
	}

	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text = shorten(c.Title, titleLength)
	p.Title.TextStyle.Font = sans(titleSize)
	p.Title.Padding = margin
	x, y := c.scales()
	x.apply(&p.X, labelSize)
	y.apply(&p.Y, labelSize)

	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = gridColor, gridColor
	p.Add(grid, painter{c.Series, x, y})
	p.Draw(canvas)
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func textStyle(size vg.Length, shade color.Color) text.Style {
	return text.Style{Color: shade, Font: sans(size), YAlign: draw.YCenter, Handler: plot.DefaultTextHandler}
}

// shorten cuts out the middle of a long text, since names tend to differ at their ends.
func shorten(label string, length int) string {
	runes := []rune(document.Printable(label))
	if len(runes) <= length {
		return string(runes)
	}
	return string(runes[:length/2]) + "…" + string(runes[len(runes)-length/2+1:])
}
