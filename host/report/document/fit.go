package document

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// terminalWidth is the most columns that a table or a list should take in a terminal.
const terminalWidth = 120

// fitted gives the text of each cell, as narrow as it must be. First the minor columns give up
// their intervals, one by one. If that is not enough, each interval that is left goes under its median.
func fitted(table Table) [][]string {
	columns := make([][]string, len(table.Columns))
	var minor []int
	for i, column := range table.Columns {
		columns[i] = besideMedians(table, i)
		if column.Minor > 0 {
			minor = append(minor, i)
		}
	}
	slices.SortStableFunc(minor, func(a, b int) int { return cmp.Compare(table.Columns[b].Minor, table.Columns[a].Minor) })
	for _, i := range minor {
		if tableWidth(table, columns) > terminalWidth {
			columns[i] = cellTexts(table, i, medianText)
		}
	}
	if tableWidth(table, columns) > terminalWidth {
		for i, column := range table.Columns {
			if column.Minor == 0 {
				columns[i] = cellTexts(table, i, stackedText)
			}
		}
	}
	rows := make([][]string, len(table.Rows))
	for _, column := range columns {
		for i, text := range column {
			rows[i] = append(rows[i], text)
		}
	}
	return rows
}

func cellTexts(table Table, column int, write func(Cell) string) []string {
	texts := make([]string, len(table.Rows))
	for i, row := range table.Rows {
		texts[i] = write(row[column])
	}
	return texts
}

func medianText(cell Cell) string { return Printable(cell.Text) + marks(cell.Notes) }

func stackedText(cell Cell) string {
	return strings.TrimSuffix(medianText(cell)+"\n"+cell.Interval, "\n")
}

// besideMedians pads what follows the medians of a column, so that they line up.
func besideMedians(table Table, column int) []string {
	if !slices.ContainsFunc(table.Rows, func(row []Cell) bool { return row[column].Interval != "" }) {
		return cellTexts(table, column, medianText)
	}
	tail := func(cell Cell) string { return spaced(cell.Interval) + marks(cell.Notes) }
	width := widest(cellTexts(table, column, tail))
	return cellTexts(table, column, func(cell Cell) string {
		return Printable(cell.Text) + tail(cell) + strings.Repeat(" ", width-utf8.RuneCountInString(tail(cell)))
	})
}

func tableWidth(table Table, columns [][]string) int {
	const rule, padding = 1, 2
	width := rule
	for i, texts := range columns {
		width += max(widest(texts), utf8.RuneCountInString(table.Columns[i].Title)) + padding + rule
	}
	return width
}

func widest(texts []string) (width int) {
	for _, text := range texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	return width
}

// wrapped indents an item of a list, and breaks it after commas to fit a terminal.
func wrapped(item string) string {
	lines := []string{"  "}
	for i, part := range strings.SplitAfter(item, ", ") {
		if i > 0 && utf8.RuneCountInString(lines[len(lines)-1]+part) > terminalWidth {
			lines[len(lines)-1] = strings.TrimSuffix(lines[len(lines)-1], " ")
			lines = append(lines, "      ")
		}
		lines[len(lines)-1] += part
	}
	return strings.Join(lines, "\n")
}
