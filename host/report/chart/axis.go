package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/optzoo/optzoo/internal/finite"
)

// Axis says how one coordinate is shown. Its range follows the data.
type Axis struct {
	Label string
	Log   bool
	// Ceiling, unless zero, cuts off the range, so that a curve that blows up does not flatten the others.
	Ceiling float64
	// Span holds values that the range is to take in, so that several charts can share one.
	Span []float64
	// Whole keeps ticks to whole numbers.
	Whole bool
	// Marks, if there are any, replace the ticks, and are all within the range.
	Marks []Mark
	// Named says that the Marks are names, whose places mean nothing.
	Named bool

	limits *Limits
}

// Mark is a tick that says what stands at a place: a value that was tried, or the name of a choice.
type Mark struct {
	At    float64
	Label string
}

// scale is an axis fitted to data. On a log axis, low and high are exponents of ten.
type scale struct {
	Axis
	low, high float64
}

func (c *Chart) scales() (x, y scale) {
	x = scale{c.X, math.Inf(1), math.Inf(-1)}
	y = scale{c.Y, math.Inf(1), math.Inf(-1)}
	if c.Y.Named {
		return c.barScales(x, y)
	}
	bands, skipped := y, c.skippedPoints()
	for _, series := range c.Series {
		for i, point := range series.Points {
			x.include(point.X)
			if i < skipped || !c.X.limits.hold(point.X) {
				continue
			}
			y.include(point.Y)
			if point.High > point.Low {
				bands.include(point.Low)
				bands.include(point.High)
			}
		}
	}
	for _, value := range c.Y.Span {
		y.include(value)
	}
	for _, mark := range c.X.Marks {
		x.include(mark.At)
	}
	if y.high > y.low {
		// One wild seed must not squeeze the lines together.
		reach := 0.25 / math.Sqrt(float64(len(c.Series))) * (y.high - y.low)
		bands.low, bands.high = max(bands.low, y.low-reach), min(bands.high, y.high+reach)
	}
	y.low, y.high = min(y.low, bands.low), max(y.high, bands.high)
	if len(c.X.Marks) > 0 {
		x.pad(0.5 / float64(len(c.X.Marks)))
	} else {
		x.pad(0.02)
	}
	y.pad(0.04)
	return x, y
}

// skippedPoints is how many of each curve's first points the vertical axis ignores. With limits, the user has chosen what to see.
func (c *Chart) skippedPoints() int {
	const fewestIntervals, share = 4, 20
	intervals := 0
	for _, series := range c.Series {
		for i, point := range series.Points {
			if finite.Is(point.Y) {
				intervals = max(intervals, i)
			}
		}
	}
	if !c.SkipsStart || c.X.limits != nil || c.Y.limits != nil || intervals < fewestIntervals {
		return 0
	}
	return (intervals + share - 1) / share
}

// barScales start at zero, and leave room for the bars' texts.
func (c *Chart) barScales(x, y scale) (scale, scale) {
	for _, series := range c.Series {
		for _, point := range series.Points {
			x.include(point.X)
			x.include(point.High)
		}
	}
	x.low, x.high = 0, 1.2*max(x.high, 1)
	x.keepLimits()
	y.low, y.high = -0.5, float64(len(c.Y.Marks))-0.5
	return x, y
}

// place maps a value to the axis. A log axis puts zero and less infinitely far down.
func (s scale) place(value float64) float64 {
	if s.Log {
		return math.Log10(max(value, 0))
	}
	return value
}

// clamp is place, with what lies outside the range moved to its nearer end.
func (s scale) clamp(value float64) float64 {
	return min(max(s.place(value), s.low), s.high)
}

// reach is place, with what would be infinitely far moved to where a line towards it is as good as vertical.
// A loss of zero runs along the edge of a log axis, unless the axis has limits.
func (s scale) reach(value float64) float64 {
	if s.Log && !drawable(1/max(value, 0)) && s.limits == nil {
		return s.low
	}
	far := 1000 * (s.high - s.low)
	return min(max(s.place(value), s.low-far), s.high+far)
}

// drawable is false far outside float32's range, where the arithmetic of ticks would overflow.
func drawable(value float64) bool { return math.Abs(value) <= 1e100 }

func (s *scale) include(value float64) {
	if s.Ceiling != 0 && finite.Is(value) {
		value = min(value, s.Ceiling)
	}
	if drawable(value) && (!s.Log || drawable(1/max(value, 0))) && s.limits.hold(value) {
		at := s.place(value)
		s.low, s.high = min(s.low, at), max(s.high, at)
	}
}

func (s *scale) pad(fraction float64) {
	if s.low > s.high {
		s.low, s.high = 0, 1
	}
	room := fraction * (s.high - s.low)
	if size := max(math.Abs(s.low), math.Abs(s.high)); room <= 1e-9*size || room < 1e-30 {
		room = max(0.1*size, 0.5)
	}
	s.low, s.high = s.low-room, s.high+room
	s.keepLimits()
}

func (s *scale) keepLimits() {
	if s.limits != nil && finite.Is(s.limits.Low) {
		s.low = s.place(s.limits.Low)
	}
	if s.limits != nil && finite.Is(s.limits.High) {
		s.high = s.place(s.limits.High)
	}
}

// apply takes the size of the text, the axis's length, and the room for the name of one mark.
func (s scale) apply(axis *plot.Axis, size, length, markRoom vg.Length) {
	axis.Min, axis.Max = s.low, s.high
	axis.Padding = 0
	axis.Label.Text = fit(s.Label, size, length)
	axis.Label.Padding = 3
	axis.Label.TextStyle.Font = sans(size)
	axis.Tick.Label.Font = sans(size - 1)
	axis.Tick.Length = 4
	ticks, vertical := s.ticks(), axis.Tick.Label.XAlign == draw.XRight
	if len(s.Marks) == 0 && !vertical {
		ticks = thinned(ticks, size-1, length)
	}
	for i := range ticks {
		if len(s.Marks) > 0 {
			ticks[i].Label = fit(ticks[i].Label, size-1, markRoom)
		}
		if vertical && s.Named { // spaces are the fontSlack between a name and the axis
			ticks[i].Label += strings.Repeat(" ", 1+len([]rune(ticks[i].Label))/4)
		}
	}
	axis.Tick.Marker = plot.ConstantTicks(ticks)
}

// thinned drops every other tick of a horizontal axis, if their labels would touch.
func thinned(ticks []plot.Tick, size, length vg.Length) (kept []plot.Tick) {
	var widest vg.Length
	for i, tick := range ticks {
		widest = max(widest, textStyle(size, ink).Width(tick.Label))
		if i%2 == 0 {
			kept = append(kept, tick)
		}
	}
	if (fontSlack*widest+size/2)*vg.Length(len(ticks)) <= length {
		return ticks
	}
	return kept
}

func (s scale) ticks() []plot.Tick {
	var ticks []plot.Tick
	if len(s.Marks) > 0 {
		for _, mark := range s.Marks {
			if s.limits.hold(mark.At) {
				ticks = append(ticks, plot.Tick{Value: s.clamp(mark.At), Label: mark.Label})
			}
		}
		return ticks
	}
	for _, value := range s.roundValues() {
		at := s.place(value)
		if at >= s.low && at <= s.high && (!s.Whole || value == math.Round(value)) {
			ticks = append(ticks, plot.Tick{Value: at, Label: tickLabel(value)})
		}
	}
	return ticks
}

// roundValues offers a handful of round numbers that cover the range.
func (s scale) roundValues() []float64 {
	if !s.Log {
		return evenlySpaced(s.low, s.high)
	}
	decades := s.high - s.low
	if decades < 0.9 {
		return evenlySpaced(math.Pow(10, s.low), math.Pow(10, s.high))
	}
	digits := []float64{1}
	if decades < 2.2 {
		digits = []float64{1, 2, 5}
	}
	var values []float64
	stride := math.Ceil(decades / 7)
	for exponent := stride * math.Floor(s.low/stride); exponent <= s.high; exponent += stride {
		for _, digit := range digits {
			values = append(values, digit*math.Pow10(int(exponent)))
		}
	}
	return values
}

// evenlySpaced steps by 1, 2 or 5 times a power of ten.
func evenlySpaced(low, high float64) []float64 {
	const most = 7
	rough := (high - low) / most
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*step >= rough {
			step *= factor
			break
		}
	}
	values := make([]float64, most+1)
	for i := range values {
		values[i] = (math.Ceil(low/step) + float64(i)) * step
	}
	return values
}

var exponentZeros = strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e")

func tickLabel(value float64) string {
	digits := 10 // enough for a narrow range, and too few to show rounding errors
	if math.Abs(value) >= 1e6 {
		digits = 6 // so that a million is 1e6
	}
	return exponentZeros.Replace(strconv.FormatFloat(value, 'g', digits, 64))
}
