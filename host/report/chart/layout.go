package chart

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
)

// Size is that of a whole chart, legend included. Without a Height it is as high as suits it, and the zero Size is one for a screen.
type Size struct{ Width, Height vg.Length }

const (
	fullWidth   vg.Length = 440 // without the legend
	fullHeight  vg.Length = 350
	smallWidth  vg.Length = 230
	smallHeight vg.Length = 160
	margin      vg.Length = 8
	// frameHeight is about what the title and the horizontal axis take.
	frameHeight vg.Length = 65
	barRow      vg.Length = 36

	// printZoom gives a chart that has a Size text of about 8 points, as in a paper's figures.
	printZoom = 0.75
)

var (
	sizeSyntax = regexp.MustCompile(`^([\d.]+)(?:x([\d.]+))?(in|cm|mm|pt)?$`)
	units      = map[string]vg.Length{"": vg.Inch, "in": vg.Inch, "cm": vg.Centimeter, "mm": vg.Millimeter, "pt": 1}
)

// ParseSize reads "3.25x2.5", "8x6cm", or only a width. The unit is inches unless it is named.
func ParseSize(text string) (Size, error) {
	const narrowest, lowest, largest = 2 * vg.Inch, 1.5 * vg.Inch, 50 * vg.Inch
	malformed := errors.New(`want WIDTHxHEIGHT or WIDTH, in inches or followed by cm, mm or pt, such as "3.25x2.5" or "8cm"`)
	parts := sizeSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return Size{}, malformed
	}
	var size Size
	for i, side := range []*vg.Length{&size.Width, &size.Height} {
		if parts[1+i] == "" {
			continue
		}
		number, err := strconv.ParseFloat(parts[1+i], 64)
		if err != nil {
			return Size{}, malformed
		}
		*side = vg.Length(number) * units[parts[3]]
		if least := []vg.Length{narrowest, lowest}[i]; *side < least || *side > largest {
			return Size{}, fmt.Errorf("the %s must be from %g to %g inches, not %.4g",
				[]string{"width", "height"}[i], least/vg.Inch, largest/vg.Inch, *side/vg.Inch)
		}
	}
	return size, nil
}

// layout is a chart's size and its legend's place. Lengths are those before the zoom.
type layout struct {
	width, height vg.Length
	zoom          float64
	key           legend
}

func (c *Chart) layout() layout {
	var key legend
	if !c.Small {
		key = newLegend(c.Series)
	}
	if c.Size == (Size{}) {
		if c.Small {
			return layout{smallWidth, smallHeight, 1, key}
		}
		return layout{fullWidth + key.beside, max(c.bestHeight(fullHeight), key.height()+2*margin), 1, key}
	}

	width, height := c.Size.Width/printZoom, c.Size.Height/printZoom
	if height == 0 || key.beside > width/3 || key.height()+2*margin > height {
		key = key.under(width - 2*margin)
	}
	if height == 0 {
		height = c.bestHeight(0.7*width) + key.below
	}
	return layout{width, height, printZoom, key}
}

// bestHeight is the usual one, unless the chart has a row of bars for each mark.
func (c *Chart) bestHeight(usual vg.Length) vg.Length {
	if rows := len(c.Y.Marks); rows > 0 {
		return frameHeight + 2*margin + barRow*vg.Length(rows)
	}
	return usual
}

// Fits refuses a Size that leaves too little room for the data.
func (c *Chart) Fits() error {
	const leastPlot, leastBarRow = 60, 20
	l := c.layout()
	needed := frameHeight + l.key.below + max(leastPlot, leastBarRow*vg.Length(len(c.Y.Marks)))
	if l.height < needed {
		return fmt.Errorf("at this width, it needs a height of %.1f inches", needed*printZoom/vg.Inch+0.05)
	}
	return nil
}

func (l layout) size() (width, height vg.Length) {
	return l.width * vg.Length(l.zoom), l.height * vg.Length(l.zoom)
}
