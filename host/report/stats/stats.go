// Package stats holds the statistics behind a report. None of them assumes a
// distribution, and all of them keep failed trials: a failure enters a sample
// as the worst possible value, an infinity, so that it is ranked last.
package stats

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

const (
	// Confidence is the level of every interval.
	Confidence = 0.95
	// EnoughSeeds is the smallest sample whose median has an interval at that level.
	EnoughSeeds = 6
)

// Direction says which values of a measure are the better ones.
type Direction int

// The two directions.
const (
	Lower  Direction = -1
	Higher Direction = +1
)

// Worst is the value that stands for a failed trial.
func (d Direction) Worst() float64 { return math.Inf(-int(d)) }

// Gain turns a change of the measure into a number that is positive for an improvement.
func (d Direction) Gain(change float64) float64 { return float64(d) * change }

func (d Direction) String() string {
	if d == Higher {
		return "higher"
	}
	return "lower"
}

// Summary is the median of N values, with its confidence interval. Under
// EnoughSeeds values there is no such interval, and Low and High are the extremes.
type Summary struct {
	Median, Low, High float64
	N                 int
}

// Enough reports whether Low and High are a confidence interval.
func (s Summary) Enough() bool { return s.N >= EnoughSeeds }

// Sign is +1 or −1 if the confidence interval lies wholly above or below zero, and otherwise 0.
func (s Summary) Sign() int {
	switch {
	case s.Enough() && s.Low > 0:
		return +1
	case s.Enough() && s.High < 0:
		return -1
	}
	return 0
}

// Covering widens the interval to take in another's.
func (s Summary) Covering(other Summary) Summary {
	s.Low, s.High = min(s.Low, other.Low), max(s.High, other.High)
	return s
}

// Summarize finds the median of values, which may be infinite but not NaN.
func Summarize(values []float64) Summary {
	if len(values) == 0 {
		return Summary{}
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)

	n, dropped := len(sorted), outliers(len(sorted))
	return Summary{Median: midpoint(sorted[(n-1)/2], sorted[n/2]), Low: sorted[dropped], High: sorted[n-1-dropped], N: n}
}

// outliers is how many of n values lie outside the interval at each end: the most for which
// the true median is that far out with a chance within 1 − Confidence. Both ends drop as
// many, so that a against b and b against a agree, which they don't with benchmath's interval.
func outliers(n int) int {
	below := distuv.Binomial{N: float64(n), P: 0.5}
	return sort.Search(n/2, func(k int) bool { return 2*below.CDF(float64(k+1)) > 1-Confidence })
}

func midpoint(below, above float64) float64 {
	switch below {
	case above:
		return below
	case -above: // also the opposite infinities, whose sum is NaN
		return 0
	}
	return below/2 + above/2
}
