package chart

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/internal/finite"
)

// Limits are the ends of an axis. One that is infinite follows the data.
type Limits struct{ Low, High float64 }

// ParseLimits reads "LOW,HIGH", in which either may be left out.
func ParseLimits(text string) (*Limits, error) {
	low, high, found := strings.Cut(text, ",")
	if !found || strings.Trim(text, ", ") == "" {
		return nil, errors.New(`want LOW,HIGH, such as "1.5,2", or only one of them, such as ",2"`)
	}
	limits := Limits{math.Inf(-1), math.Inf(1)}
	for i, end := range []*float64{&limits.Low, &limits.High} {
		number := strings.TrimSpace([]string{low, high}[i])
		if number == "" {
			continue
		}
		var err error
		if *end, err = strconv.ParseFloat(number, 64); err != nil || !drawable(*end) || *end != 0 && !drawable(1 / *end) {
			return nil, fmt.Errorf("%q is not a number that an axis can show", number)
		}
	}
	if limits.Low >= limits.High {
		return nil, fmt.Errorf("the low end, %g, must be below the high end, %g", limits.Low, limits.High)
	}
	if width := limits.High - limits.Low; width < 1e-8*max(math.Abs(limits.Low), math.Abs(limits.High)) {
		return nil, fmt.Errorf("the ends are only %.1g apart, which is too close to draw", width)
	}
	return &limits, nil
}

func (l *Limits) hold(value float64) bool { return l == nil || l.Low <= value && value <= l.High }

// Limit gives the axes these limits, of which either may be nil. If they would leave nothing to see, or
// if an axis has names in place of numbers, it reports false and changes nothing.
func (c *Chart) Limit(x, y *Limits) bool {
	inside := func(point Point) bool { return finite.Is(point.Y) && x.hold(point.X) && y.hold(point.Y) }
	if x != nil && c.X.Named || y != nil && c.Y.Named ||
		!slices.ContainsFunc(c.Series, func(series Series) bool { return series.Style != Neutral && slices.ContainsFunc(series.Points, inside) }) {
		return false
	}
	c.X.limit(x)
	c.Y.limit(y)
	return true
}

// limit makes the axis linear if a logarithmic one could not reach an end.
func (a *Axis) limit(limits *Limits) {
	if a.limits = limits; limits != nil {
		a.Ceiling = 0
		a.Log = a.Log && limits.High > 0 && (limits.Low > 0 || math.IsInf(limits.Low, -1))
	}
}
