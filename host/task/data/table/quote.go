package table

import (
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// checkQuotes refuses a record in which a stray quote has made one cell of several rows. Text may
// span lines, so the cell must look like those rows: its first line ends in the cells that follow
// its column, and its last line starts with those that precede it.
func (b *body) checkQuotes(record []string, line int) error {
	for column, cell := range record {
		breaks := strings.Count(cell, "\n")
		if breaks > 0 && b.holdsRows(cell, column, len(record)-1-column) {
			return usage.Errorf("%s:%d: the quote that opens column %d is not closed until line %d, and takes in the rows between; "+
				`delete it, or write it twice inside a quoted cell: "5"" nail"`, b.file, line, column+1, line+breaks)
		}
		line += breaks
	}
	return nil
}

func (b *body) holdsRows(cell string, before, after int) bool {
	first := strings.Split(cell[:strings.IndexByte(cell, '\n')], string(b.separator))
	last := strings.Split(cell[strings.LastIndexByte(cell, '\n')+1:], string(b.separator))
	if len(first) <= after || len(last) <= before {
		return false
	}
	swallowed := slices.Concat(last[:before], []string{""}, first[len(first)-after:])
	wanted, found := 0, 0
	for _, column := range b.numeric() {
		if column == before || column >= len(swallowed) {
			continue
		}
		wanted++
		if text := Clean(swallowed[column]); isValue(text) || lacksValue(text) {
			found++
		}
	}
	if wanted == 0 {
		// Words can't tell: then both ends must have just a row's cells, or a line between be a whole row.
		lines := strings.Split(cell, "\n")
		isRow := func(line string) bool { return strings.Count(line, string(b.separator)) == before+after }
		return len(last) == before+1 && (len(first) == after+1 || slices.ContainsFunc(lines[1:len(lines)-1], isRow))
	}
	return 2*found > wanted
}
