// Package figure words the numbers and outcomes of a report for people to read.
package figure

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite"
)

// Absent fills a cell that has no number.
const Absent = "–"

var names = map[suite.Metric]string{
	suite.TimePerStep:       "time/step",
	suite.GradientsToTarget: "gradient evaluations to target",
}

// Name is a metric's name in a heading.
func Name(metric suite.Metric) string {
	if name, ok := names[metric]; ok {
		return name
	}
	name, _ := metric.Probe()
	if curve, ok := metric.Curve(); ok {
		name = "last " + curve
	}
	return strings.ReplaceAll(name, "_", " ")
}

// Value writes one value of a metric, with its unit.
func Value(metric suite.Metric, value float64) string {
	switch {
	case math.IsInf(value, 0):
		return infinity(value)
	case metric.IsAccuracy():
		return fmt.Sprintf("%.2f%%", 100*value)
	case metric == suite.StepsToTarget || metric == suite.GradientsToTarget:
		return fmt.Sprintf("%.0f", value)
	case metric == suite.TimePerStep || metric == suite.SecondsToTarget:
		return scaled(value, benchunit.Decimal) + "s"
	case metric == suite.Memory:
		return scaled(value, benchunit.Binary) + "B"
	}
	return significant(value, 4)
}

// Spread writes a median and how far its interval reaches: "0.0312 ± 4%".
// An interval that reaches past twice the median is a factor: "2.1e-09 ×/÷ 40".
// For an accuracy the reach is in points.
func Spread(metric suite.Metric, summary stats.Summary) string {
	median := Value(metric, summary.Median)
	reach := max(summary.High-summary.Median, summary.Median-summary.Low)
	switch {
	case summary.N == 0:
		return Absent
	case summary.N == 1 || !stats.Finite(summary.Median) || reach == 0 && (metric == suite.Memory || summary.Median == 0):
		return median
	case !stats.Finite(reach):
		return median + " ± ∞"
	case metric.IsAccuracy():
		return fmt.Sprintf("%s ± %.2f", median, 100*reach)
	case reach == 0:
		return median + " ± 0%"
	case reach <= math.Abs(summary.Median):
		return fmt.Sprintf("%s ± %.0f%%", median, 100*reach/math.Abs(summary.Median))
	case summary.Low > 0:
		return median + " ×/÷ " + Number(max(summary.High/summary.Median, summary.Median/summary.Low))
	}
	return median + " ± " + Value(metric, reach)
}

// Change writes a difference between two values of a metric, with its sign.
func Change(metric suite.Metric, difference float64) string {
	size := math.Abs(difference)
	text := Value(metric, size)
	switch {
	case difference == 0:
		return "0"
	case metric.IsAccuracy() && stats.Finite(size):
		text = fmt.Sprintf("%.2f pt", 100*size)
	}
	if difference < 0 {
		return "-" + text
	}
	return "+" + text
}

// Percent writes a relative change, with its sign.
func Percent(fraction float64) string {
	switch {
	case math.IsInf(fraction, 1):
		return "+∞"
	case math.IsInf(fraction, -1):
		return "-∞"
	case fraction >= 100:
		return Ratio(1 + fraction)
	}
	return fmt.Sprintf("%+.1f%%", 100*fraction)
}

// Ratio writes a quotient: "×0.5".
func Ratio(ratio float64) string { return "×" + Number(ratio) }

// RatioBetween writes as much as is known of a quotient: "×1.5", "> ×2", "< ×0.5" or "×1.9 to ×2".
func RatioBetween(least, most float64) string {
	switch {
	case least == most:
		return Ratio(least)
	case math.IsInf(most, 1):
		return "> " + Ratio(least)
	case least == 0:
		return "< " + Ratio(most)
	}
	return Ratio(least) + " to " + Ratio(most)
}

// Interval writes the ends of a summary's interval.
func Interval(summary stats.Summary, write func(float64) string) string {
	return "[" + write(summary.Low) + ", " + write(summary.High) + "]"
}

// Shift writes a comparison of timings as benchstat does: "+12.5% (p=0.002 n=6)", with "~" for no significant change.
func Shift(shift stats.Shift) string {
	change := "~"
	if shift.Sign() != 0 {
		change = Percent(shift.Change)
	}
	return fmt.Sprintf("%s (%s)", change, shift.Comparison)
}

// Number writes at most three significant digits.
func Number(value float64) string {
	if math.IsInf(value, 0) {
		return infinity(value)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// Count writes a number of things: "1 seed", "6 seeds".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// significant keeps trailing zeros, so that a column's numbers look alike.
func significant(value float64, digits int) string {
	if value == 0 {
		return "0"
	}
	return strings.TrimSuffix(fmt.Sprintf("%#.*g", digits, value), ".")
}

func scaled(value float64, class benchunit.Class) string {
	if value == 0 || class == benchunit.Binary && value < 1024 {
		return fmt.Sprintf("%.0f", value)
	}
	return benchunit.Scale(value, class)
}

func infinity(value float64) string {
	if value < 0 {
		return "-∞"
	}
	return "∞"
}
