package tune

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/store"
)

const (
	// edgeShare is how near a value may come to an end of its range, as a share of the range, before it is on the edge.
	edgeShare = 0.1
	// growthShare is how far a range grows at a time, as a share of its width.
	growthShare = 0.25
)

// dimension is a range or a list to search. A value of it is a number, or for a choice its place in the list.
type dimension struct {
	store.Dimension
	// whole marks a range of whole numbers, and limits are the hyperparameter's own.
	whole  bool
	limits plugin.Range
	// preset is the optimizer's default, in canonical text.
	preset string
	// listed has a value for each of Values, in ascending order.
	listed []float64
}

// newList makes a dimension of distinct values in canonical text.
func newList(h plugin.Hyperparameter, values []string) dimension {
	d := dimension{Dimension: store.Dimension{Name: h.Name, Values: values, Choice: !isNumber(h), Rate: h.Role == plugin.Rate}, preset: h.Default}
	if d.Choice {
		for place := range values {
			d.listed = append(d.listed, float64(place))
		}
		return d
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(number(a), number(b)) })
	for _, text := range values {
		d.listed = append(d.listed, number(text))
	}
	d.Low, d.High = d.listed[0], d.listed[len(values)-1]
	d.Log = d.Low > 0 && d.High >= 10*d.Low
	return d
}

func isNumber(h plugin.Hyperparameter) bool { return h.Kind == plugin.Float || h.Kind == plugin.Int }

func number(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64) // it was written from a number
	return value
}

// at maps [0, 1] onto the dimension. It rounds, so that settings are short enough
// to type, and so that the last bits of one CPU's Exp don't reach a trial's key.
func (d dimension) at(share float64) float64 {
	if d.listed != nil {
		return d.listed[min(int(share*float64(len(d.listed))), len(d.listed)-1)]
	}
	value := d.rounded(d.Along(share))
	if d.whole {
		return min(max(value, math.Ceil(d.Low)), math.Floor(d.High))
	}
	return min(max(value, d.Low), d.High)
}

// rounded keeps three digits of the range's span, however narrow that is beside the value.
func (d dimension) rounded(value float64) float64 {
	if d.whole {
		return math.Round(value)
	}
	span := d.High - d.Low
	if d.Log {
		span = min(span, value)
	}
	digits := 3 + max(0, decade(value)-decade(span))
	return number(strconv.FormatFloat(value, 'g', digits, 64))
}

func decade(x float64) int {
	return int(math.Floor(math.Log10(max(math.Abs(x), math.SmallestNonzeroFloat64))))
}

// allows reports whether the optimizer takes the value. A suite's range may end at an open limit, such as a rate of 0.
func (d dimension) allows(value float64) bool {
	const largestWhole = 1 << 53
	return d.listed != nil || d.limits.Contains(value) && !(d.Log && value <= 0) && !(d.whole && math.Abs(value) > largestWhole)
}

// nearest is the value at a coordinate of a surrogate.Position.
func (d dimension) nearest(coordinate float64) float64 {
	switch {
	case d.Choice:
		return coordinate
	case d.listed != nil:
		return d.Nearest(coordinate)
	}
	return d.at(coordinate)
}

// start is the optimizer's default if that lies inside the range, and otherwise the middle.
func (d dimension) start() float64 {
	place := slices.Index(d.Values, d.preset)
	switch value := number(d.preset); {
	case place >= 0:
		return d.listed[place]
	case d.listed == nil && d.Low < value && value < d.High:
		return value
	}
	return d.at(0.5)
}

// growAround widens a range on the side where the value lies on its edge, and reports whether it could. A list never grows.
func (d *dimension) growAround(value float64) bool {
	low, high := d.Low, d.High
	switch share := d.Share(value); {
	case d.listed != nil:
	case share < edgeShare:
		d.Low = min(low, d.beyond(-growthShare, low, d.limits.Low))
	case share > 1-edgeShare:
		d.High = max(high, d.beyond(1+growthShare, high, d.limits.High))
	}
	grown := d.Low != low || d.High != high
	d.Grown = d.Grown || grown
	return grown
}

// beyond moves an end of the range out to a share of it, or else to the limit, or half way to one that is open.
func (d dimension) beyond(share, end, limit float64) float64 {
	for _, value := range []float64{d.rounded(d.Along(share)), limit, d.rounded((end + limit) / 2)} {
		if d.allows(value) {
			return value
		}
	}
	return end
}
