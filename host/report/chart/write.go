package chart

import (
	"bytes"
	"image/color"
	"io"
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// SVG is the chart as one svg element, fit for a file of its own or for an HTML page.
func (c *Chart) SVG() []byte {
	l := c.layout()
	canvas := vgsvg.New(l.size())
	c.draw(canvas, l)
	var file bytes.Buffer
	_, _ = canvas.WriteTo(&file) // a Buffer can't fail
	element := file.Bytes()[bytes.Index(file.Bytes(), []byte("<svg")):]
	// Arial and Helvetica have the same widths, for readers who lack Liberation Sans.
	return bytes.ReplaceAll(element,
		[]byte(`"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`),
		[]byte(`"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`))
}

// WriteSVG writes the chart's SVG.
func (c *Chart) WriteSVG(w io.Writer) error {
	_, err := w.Write(c.SVG())
	return err
}

// WritePDF writes the chart as a PDF of one page, with its font embedded.
func (c *Chart) WritePDF(w io.Writer) error {
	l := c.layout()
	canvas := vgpdf.New(l.size())
	c.draw(pdfCanvas{canvas}, l)
	_, err := canvas.WriteTo(w)
	return err
}

// pdfCanvas makes a PDF look like the SVG.
type pdfCanvas struct{ *vgpdf.Canvas }

// SetColor undoes the premultiplication by alpha, which vgpdf would take for a darker colour.
func (c pdfCanvas) SetColor(shade color.Color) {
	c.Canvas.SetColor(color.RGBA(color.NRGBAModel.Convert(shade).(color.NRGBA)))
}

// FillString draws text beyond ASCII as outlines, because vgpdf would show each of its bytes as a letter.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		c.Canvas.FillString(face, at, text)
		return
	}
	for _, r := range text {
		if path := outline(face, at, r); len(path) > 0 {
			c.Fill(path)
		}
		at.X += face.Width(string(r))
	}
}

// outline traces one character. The font's box for a missing one has index 0.
func outline(face font.Face, origin vg.Point, r rune) vg.Path {
	const em = 1024
	index, _ := face.Face.GlyphIndex(nil, r)
	segments, _ := face.Face.LoadGlyph(nil, index, fixed.I(em), nil)
	place := func(p fixed.Point26_6) vg.Point {
		return origin.Add(vg.Point{X: vg.Length(p.X), Y: -vg.Length(p.Y)}.Scale(face.Font.Size / vg.Length(fixed.I(em))))
	}
	var path vg.Path
	var pen vg.Point
	for _, segment := range segments {
		to := place(segment.Args[0])
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(to)
		case sfnt.SegmentOpLineTo:
			path.Line(to)
		default: // TrueType has only quadratic curves, and PDF only cubic ones
			control := to.Scale(2.0 / 3)
			to = place(segment.Args[1])
			path.CubeTo(control.Add(pen.Scale(1.0/3)), control.Add(to.Scale(1.0/3)), to)
		}
		pen = to
	}
	return path
}
