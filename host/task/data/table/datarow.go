package table

import (
	"math"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// checkNotData refuses a header that may well be a row of data, which would be lost.
func (h header) checkNotData(text []byte, stated Header) error {
	below := slices.DeleteFunc(topRows(text[h.end:], h.separator), func(row []string) bool { return slices.Equal(row, h.written) })
	if h.standsOut(below) {
		return nil
	}
	const advice = `If the file has no header, set header = false under [data], and give columns by their numbers from 0, as in target = ["2"] or ["-1"]`
	top := topRows(text[:h.end], h.separator)
	switch above := len(top) - 2; {
	case h.wanted > 0 && above >= 0 && filled(top[above]) >= filled(h.written):
		return usage.Errorf("%s: this row has the names that the task asks for, but it looks like data, and the rows above it would be lost. %s. "+
			"If it has one, use the names in it, or set header_line", h.where(), advice)
	case stated == HasHeader:
		return nil
	}
	return usage.Errorf("%s: found data where a header belongs. %s. If this row is the header, set header = true", h.where(), advice)
}

func filled(row []string) (count int) {
	for _, cell := range row {
		if strings.TrimSpace(cell) != "" {
			count++
		}
	}
	return count
}

// standsOut reports whether the header is plainly of another kind than the rows below it.
func (h header) standsOut(below [][]string) bool {
	var numbered []int // the columns whose names are numbers
	recurring := 0
	for column, name := range h.names {
		if lacksValue(name) {
			continue
		}
		var cells []string
		for _, row := range below {
			if column < len(row) && !lacksValue(Clean(row[column])) {
				cells = append(cells, Clean(row[column]))
			}
		}
		sameKind := func(cell string) bool { return isValue(cell) == isValue(name) }
		switch {
		case len(cells) > 0 && !slices.ContainsFunc(cells, sameKind):
			return true // a word above numbers, or a number above words
		case isNumber(name):
			numbered = append(numbered, column)
		case slices.Contains(cells, name):
			recurring++
		}
	}
	if len(numbered) == 0 {
		return 2*recurring <= len(h.names)
	}
	var rows [][]float64
	for _, row := range below {
		rows = append(rows, numbersIn(row, numbered))
	}
	return isAxis(numbersIn(h.names, numbered), rows, h.names[0] == "")
}

// numbersIn gives NaN for a cell that is no number.
func numbersIn(row []string, columns []int) []float64 {
	numbers := make([]float64, len(columns))
	for i, column := range columns {
		numbers[i] = math.NaN()
		if column >= len(row) {
			continue
		}
		for _, n := range []*notation{decimalPoint, decimalComma} {
			if value, ok := n.parse(row[column]); ok {
				numbers[i] = value
				break
			}
		}
	}
	return numbers
}

// isAxis reports whether numbers name their columns, as pandas' 0, 1, 2, years and wavelengths do: they are
// in an order that chance would hardly give, and that the rows lack. An indexed file has a first column without a name.
func isAxis(names []float64, rows [][]float64, indexed bool) bool {
	const fewestEven, fewestOrdered, firstYear = 4, 8, 1000
	unlikeRows := func(has func([]float64) bool) bool {
		alike := 0
		for _, row := range rows {
			if has(row) {
				alike++
			}
		}
		return has(names) && 2*alike <= len(rows)
	}
	hasFraction := func(row []float64) bool {
		return slices.ContainsFunc(row, func(value float64) bool { return math.Mod(math.Abs(value), 1) > 0 })
	}
	counts := func(row []float64) bool {
		return len(row) > 1 && row[1]-row[0] == 1 && evenlySpaced(row) && !hasFraction(row)
	}
	switch {
	case !ordered(names):
		return false
	case unlikeRows(counts) && (indexed || names[0] >= firstYear || slices.ContainsFunc(rows, hasFraction)):
		return true
	}
	return len(names) >= fewestEven && unlikeRows(evenlySpaced) || len(names) >= fewestOrdered && unlikeRows(ordered) || farFrom(names, rows)
}

// ordered reports whether the values rise or fall throughout.
func ordered(values []float64) bool {
	for i := 1; i < len(values); i++ {
		if product := (values[i] - values[i-1]) * (values[1] - values[0]); product <= 0 || math.IsNaN(product) {
			return false
		}
	}
	return true
}

func evenlySpaced(values []float64) bool {
	const rounding = 0.01
	for i := 2; i < len(values); i++ {
		if step := values[1] - values[0]; math.Abs(values[i]-values[i-1]-step) > rounding*math.Abs(step) {
			return false
		}
	}
	return ordered(values)
}

// farFrom reports whether each name is further from its column's values than those are from one another.
func farFrom(names []float64, rows [][]float64) bool {
	const fewestRows = 5
	for column, name := range names {
		low, high := math.Inf(1), math.Inf(-1)
		for _, row := range rows {
			if !math.IsNaN(row[column]) {
				low, high = min(low, row[column]), max(high, row[column])
			}
		}
		if span := high - low; span <= 0 || name >= low-span && name <= high+span {
			return false
		}
	}
	return len(rows) >= fewestRows
}
