package figure

import (
	"math"
	"strings"

	"github.com/optzoo/optzoo/host/report/analysis"
	"github.com/optzoo/optzoo/host/report/document"
	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

// Estimate is a median, and the ends of its confidence interval in brackets. The interval may be empty.
type Estimate struct{ Median, Interval string }

// String writes both: "1.707 [1.700, 1.713]".
func (e Estimate) String() string { return strings.TrimSpace(e.Median + " " + e.Interval) }

// Cell puts the estimate in a cell, with footnotes of the section.
func (e Estimate) Cell(section *document.Section, notes ...string) document.Cell {
	return section.Noted(document.Cell{Text: e.Median, Interval: e.Interval}, notes...)
}

// Notation writes a number with this many more digits than usual.
type Notation func(value float64, extraDigits int) string

// Estimate writes a summary. A single value has no interval.
func (write Notation) Estimate(summary stats.Summary) Estimate {
	switch summary.N {
	case 0:
		return Estimate{Median: Absent}
	case 1:
		return Estimate{Median: write(summary.Median, 0)}
	}
	extra := write.digitsToTellApart(summary.Low, summary.High)
	median, low, high := write(summary.Median, extra), write(summary.Low, extra), write(summary.High, extra)
	// The unit is written once, unless an end has another: "944.9ms [850.0ms, 1.040s]".
	if unit := unitOf(median); (unitOf(low) == unit || !finite.Is(summary.Low)) && (unitOf(high) == unit || !finite.Is(summary.High)) {
		low, high = strings.TrimSuffix(low, unit), strings.TrimSuffix(high, unit)
	}
	return Estimate{median, "[" + low + ", " + high + "]"}
}

// digitsToTellApart is the fewest extra digits with which two numbers read differently.
func (write Notation) digitsToTellApart(low, high float64) int {
	const most = 5 // nine digits tell any two float32 values apart
	for extra := range most + 1 {
		if write(low, extra) != write(high, extra) {
			return extra
		}
	}
	return 0
}

func unitOf(number string) string {
	return strings.TrimLeft(number, "+-×∞.e0123456789")
}

// Spread writes the median of a metric with its interval.
func Spread(measure metric.Metric, summary stats.Summary) Estimate {
	estimate := Values(measure).Estimate(summary)
	if !finite.Is(summary.Median) || measure == metric.Memory && summary.Low == summary.High {
		estimate.Interval = ""
	}
	return estimate
}

// Effect writes a paired difference in a metric, or a ratio, with its interval.
func Effect(measure metric.Metric, effect stats.Summary, ratio bool) Estimate {
	if ratio {
		return Ratio(effect)
	}
	return Changes(measure).Estimate(effect)
}

// Ratio writes a quotient that is known on every seed, with its interval.
func Ratio(ratio stats.Summary) Estimate { return SpeedUp(analysis.Exactly(ratio)) }

// SpeedUp writes as much as is known of a quotient: "×1.50", "> ×2.00", "< ×0.500" or "×1.90 to ×2.00", with its interval.
func SpeedUp(bracket analysis.Bracket) Estimate {
	factors := Notation(func(value float64, extra int) string { return significant(value, 3+extra) })
	estimate := factors.Estimate(bracket.Interval())
	estimate.Median = "×" + estimate.Median
	switch least, most := bracket.Least.Median, bracket.Most.Median; {
	case least == most:
	case math.IsInf(most, 1):
		estimate.Median = "> " + estimate.Median
	case least == 0:
		estimate.Median = "< ×" + factors(most, 0)
	default:
		estimate.Median += " to ×" + factors(most, 0)
	}
	return estimate
}
