package data

import (
	"math"
	"slices"
)

// Sketch stands for many computed values, whose last bits differ from one type of CPU to another.
type Sketch []projection

type projection struct {
	Value  float64 `json:"value"`
	Margin float64 `json:"margin"`
}

// Near reports whether the values may differ by rounding alone. An empty sketch, of values that can't be compared, is near any.
func (s Sketch) Near(other Sketch) bool {
	return len(s) == 0 || len(other) == 0 || slices.EqualFunc(s, other, func(a, b projection) bool {
		return math.Abs(a.Value-b.Value) <= max(a.Margin, b.Margin)
	})
}
