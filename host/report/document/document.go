// Package document lays out headings, tables and footnotes for a terminal, as
// Markdown and as LaTeX. Every string in a document is plain text, whoever
// wrote it, and each format escapes it on the way out.
package document

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Section is a heading, some lines of text, tables that share footnotes, and then lists that say more of the tables.
type Section struct {
	Title  string
	Lines  []string
	Tables []Table
	Notes  []string
	Lists  []List
}

// List is a title, and a line for each item under it, if it has any.
type List struct {
	Title string
	Items []string
}

// Line runs the list together.
func (l List) Line() string { return l.Title + spaced(strings.Join(l.Items, "; ")) }

// Table is rows of cells under a caption, which may be empty.
type Table struct {
	Caption string
	// Subject names the table, and Key says what its figures are, for a format in which it may be taken out of its report.
	Subject []string
	Key     string
	Columns []Column
	Rows    [][]Cell
}

// Column is a heading, and whether the cells under it are set flush right.
type Column struct {
	Title   string
	Numeric bool
	// Minor lets a terminal leave out the column's intervals to fit its width. The highest goes first, and 0 never.
	Minor int
}

// Cell is text with the numbers of its footnotes.
type Cell struct {
	Text string
	// Interval follows a median. It holds only numbers and their units, in brackets.
	Interval string
	Notes    []int
	Tone     Tone
	// Best marks the best figure of a column.
	Best bool
}

// Tone lets a format that has colour underline what a cell says.
type Tone string

// The tones, apart from the plain zero value.
const (
	Good Tone = "good"
	Bad  Tone = "bad"
)

// Cell makes a cell with footnotes.
func (s *Section) Cell(text string, notes ...string) Cell { return s.Noted(Cell{Text: text}, notes...) }

// Noted adds footnotes to a cell. Equal notes share a number within the section, and empty ones are left out.
func (s *Section) Noted(cell Cell, notes ...string) Cell {
	for _, note := range notes {
		if note == "" {
			continue
		}
		if !slices.Contains(s.Notes, note) {
			s.Notes = append(s.Notes, note)
		}
		cell.Notes = append(cell.Notes, 1+slices.Index(s.Notes, note))
	}
	slices.Sort(cell.Notes)
	cell.Notes = slices.Compact(cell.Notes)
	return cell
}

// Add appends a table unless it has no rows. Columns in which every cell is empty are dropped.
func (s *Section) Add(table Table) {
	if len(table.Rows) == 0 {
		return
	}
	for column := len(table.Columns) - 1; column >= 0; column-- {
		filled := func(row []Cell) bool { return row[column].Text != "" }
		if slices.ContainsFunc(table.Rows, filled) {
			continue
		}
		table.Columns = slices.Delete(table.Columns, column, column+1)
		for i, row := range table.Rows {
			table.Rows[i] = slices.Delete(row, column, column+1)
		}
	}
	s.Tables = append(s.Tables, table)
}

// spaced puts a space before text that is not empty.
func spaced(text string) string {
	if text == "" {
		return ""
	}
	return " " + text
}

// Printable spells out, as Go would, each character that could break a line,
// steer a terminal or reorder the text around it.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
