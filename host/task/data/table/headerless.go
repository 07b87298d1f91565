package table

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// numberColumns stands in for the header of a file that has none. As in a .npy file, the columns are named 0, 1 and so on.
func numberColumns(file string, text []byte, columns Columns, dialect Dialect) (header, error) {
	if top := text[:min(len(text), 1024)]; bytes.IndexByte(top, 0) >= 0 {
		return header{}, errNotUTF8(file)
	}
	h := header{file: file, absent: true}
	var rows [][]string
	cells := 0
	// The comma comes last, as it may be the decimal mark beside any of the others.
	for _, separator := range cmp.Or(dialect.Separator, "\t;|,") {
		found := topRows(text, separator)
		if len(found) == 0 {
			continue
		}
		slices.SortFunc(found, func(a, b []string) int { return len(a) - len(b) })
		usual := len(found[len(found)/2])
		even := usual > 1 && len(found[0]) == len(found[len(found)-1])
		if even || usual > cells {
			h.separator, rows, cells = separator, found, usual
		}
		if even {
			break
		}
	}
	if rows == nil {
		return h, usage.Errorf("%s has no rows", file)
	}
	width := cells
	for width > 1 && !slices.ContainsFunc(rows, func(row []string) bool { return len(row) >= width && !isBlank(row[width-1:width]) }) {
		width--
	}
	fromEnd := func(name string) bool { return strings.HasPrefix(name, "-") }
	if width < cells && slices.ContainsFunc(slices.Concat(columns.Targets, columns.Drop, columns.Categorical), fromEnd) {
		return h, usage.Errorf("%s: the rows end in an empty cell, so -1 could be column %d or %d; give columns by their numbers from 0", file, width-1, cells-1)
	}
	for column := range width {
		h.names = append(h.names, strconv.Itoa(column))
	}
	return h, nil
}

// topRows reads the first records that aren't blank.
func topRows(text []byte, separator rune) (rows [][]string) {
	reader := newReader(text, separator)
	reader.ReuseRecord, reader.LazyQuotes = false, true
	for len(rows) < searchedRecords && reader.InputOffset() < searchedBytes {
		record, err := reader.Read()
		if err != nil {
			break
		}
		if !isBlank(record) {
			rows = append(rows, record)
		}
	}
	return rows
}

// numbered gives the column that a name stands for where columns have numbers: a negative one counts from the end.
func (h header) numbered(name string) []string {
	if back, err := strconv.Atoi(name); err == nil && back < 0 && back >= -len(h.names) {
		return []string{h.names[len(h.names)+back]}
	}
	return []string{name}
}
