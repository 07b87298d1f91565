// Package figure words the numbers and outcomes of a report for people to read.
package figure

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/optzoo/optzoo/host/report/stats"
	"github.com/optzoo/optzoo/host/suite/metric"
	"github.com/optzoo/optzoo/internal/finite"
)

// Absent fills a cell that has no number.
const Absent = "–"

// Value writes one value of a metric, with its unit.
func Value(measure metric.Metric, value float64) string { return Values(measure)(value, 0) }

// Values is the notation of Value.
func Values(measure metric.Metric) Notation {
	unit := measure.Describe().Unit
	return func(value float64, extra int) string {
		switch {
		case math.IsInf(value, 0):
			return infinity(value)
		case unit == metric.Fraction:
			return fmt.Sprintf("%.*f%%", 2+extra, 100*value)
		case unit == metric.Count:
			return fmt.Sprintf("%.*f", extra, value)
		case unit == metric.Seconds:
			return scaled(value, benchunit.Decimal, extra) + "s"
		case unit == metric.Bytes:
			return scaled(value, benchunit.Binary, extra) + "B"
		}
		return significant(value, 4+extra)
	}
}

// Changes is the notation of a difference between two values of a metric, with its sign.
func Changes(measure metric.Metric) Notation {
	return func(difference float64, extra int) string {
		size := math.Abs(difference)
		text := Values(measure)(size, extra)
		switch {
		case difference == 0:
			return "0"
		case measure.IsAccuracy() && finite.Is(size):
			text = fmt.Sprintf("%.*f pt", 2+extra, 100*size)
		}
		if difference < 0 {
			return "-" + text
		}
		return "+" + text
	}
}

// Percents is the notation of a relative change, with its sign.
var Percents Notation = func(fraction float64, extra int) string {
	switch {
	case math.IsInf(fraction, 1):
		return "+∞"
	case math.IsInf(fraction, -1):
		return "-∞"
	case fraction >= 100:
		return "×" + significant(1+fraction, 3+extra)
	}
	return fmt.Sprintf("%+.*f%%", 1+extra, 100*fraction)
}

// Shift writes a comparison of timings as benchstat does: "+12.5% (p=0.002 n=6)", with "~" for no significant change.
func Shift(shift stats.Shift) string {
	change := "~"
	if shift.Sign() != 0 {
		change = Percents(shift.Change, 0)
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

// Tally lists the counts of those kinds that have any: "holds (2), not tested (1)".
func Tally[Kind comparable](counts map[Kind]int, kinds ...Kind) string {
	var parts []string
	for _, kind := range kinds {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%v (%d)", kind, counts[kind]))
		}
	}
	return strings.Join(parts, ", ")
}

// significant keeps trailing zeros, so that a column's numbers look alike. Thousands get no exponent.
func significant(value float64, digits int) string {
	text := strings.TrimSuffix(fmt.Sprintf("%#.*g", digits, value), ".")
	switch {
	case value == 0:
		return "0"
	case math.IsInf(value, 0):
		return infinity(value)
	case strings.Contains(text, "e+") && math.Abs(value) < 1e6:
		return fmt.Sprintf("%.0f", value)
	}
	return text
}

func scaled(value float64, class benchunit.Class, extraDigits int) string {
	if value == 0 || class == benchunit.Binary && value < 1024 {
		return fmt.Sprintf("%.0f", value)
	}
	scaler := benchunit.CommonScale([]float64{value}, class)
	scaler.Prec += extraDigits
	return scaler.Format(value)
}

func infinity(value float64) string {
	if value < 0 {
		return "-∞"
	}
	return "∞"
}
