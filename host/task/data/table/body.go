package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/usage"
)

// body reads the rows below a header.
type body struct {
	header
	selection
	content []byte
	rows    *builder

	notation       *notation
	notationReason string

	reader *csv.Reader // at the current record
	record []string
	cells  int // in that record, as the file has it
}

// records yields the rows that aren't blank, each with a cell for every column, and ends at an error.
func (b *body) records() iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		b.reader = newReader(b.content, b.separator)
		for {
			record, err := b.reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if fault, ok := errors.AsType[*csv.ParseError](err); ok {
				err = usage.Errorf(`%s:%d: %w; delete a stray quote, or write it twice inside a quoted cell: "5"" nail"`,
					b.file, b.lastLine+fault.StartLine, fault.Err)
			}
			if err == nil && isBlank(record) {
				continue
			}
			if err == nil {
				err = b.checkQuotes(record, b.lineOf(0))
			}
			if err == nil {
				record, err = b.fitted(record)
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

// fitted lets a row differ from the header only by empty cells and unnamed columns at the end.
func (b *body) fitted(record []string) ([]string, error) {
	width, shared := len(b.names), min(len(record), len(b.names))
	b.cells = len(record)
	switch {
	case isBlank(b.names[shared:]) && isBlank(record[shared:]):
		return append(record[:shared], b.names[shared:]...), nil
	case b.lineOf(len(record)) > b.lineOf(0) || strings.Contains(record[len(record)-1], "\n"):
		return nil, usage.Errorf("%s:%d: found %d cells, but %s has %d; a quote carries this row past its line: is it a stray one?",
			b.file, b.lineOf(0), len(record), b.widthSource(), width)
	case len(record) < width:
		return nil, usage.Errorf("%s:%d: found %d cells, but %s has %d; column %d (%q) is missing",
			b.file, b.lineOf(0), len(record), b.widthSource(), width, shared+1, b.names[shared])
	default:
		return nil, usage.Errorf("%s:%d: found %d cells, but %s has %d; "+
			"put cells that hold %q in quotes, or set separator or header_line",
			b.file, b.lineOf(0), len(record), b.widthSource(), width, string(b.separator))
	}
}

func (b *body) lineOf(column int) int {
	line, _ := b.reader.FieldPos(min(column, max(0, b.cells-1)))
	return b.lastLine + line
}

// place names a cell of the current record.
func (b *body) place(column int) string {
	return fmt.Sprintf("%s:%d: column %d (%q)", b.file, b.lineOf(column), column+1, b.names[column])
}

func (b *body) text(column int) string { return b.record[column] }

func (b *body) number(column int) (float64, bool) { return b.notation.parse(b.record[column]) }

func (b *body) notANumber(column int) error {
	cell, advice := Clean(b.record[column]), b.rows.adviceForWord(column)
	if isNumber(cell) && !isAddress(cell) {
		return usage.Errorf("%s: %q is not a number with the decimal mark %q (%s); use one mark throughout or set decimal; otherwise %s",
			b.place(column), cell, b.notation.decimal, b.notationReason, advice)
	}
	switch {
	case slices.ContainsFunc(b.record, isNumber):
	case b.absent:
		advice += "; no cell of this row is one: if it is a note, delete it, or if it is the header, leave out header = false"
	default:
		advice += fmt.Sprintf("; no cell of this row is one: if it is a note, delete it, or if it is the header, set header_line = %d", b.lineOf(0))
	}
	return usage.Errorf("%s: %.40q is not a number; %s", b.place(column), cell, advice)
}

func (b *body) read(columns Columns) (*Table, error) {
	// A value takes two bytes, or one if it may be missing. That bounds the count where many lines are blank.
	lines, mostValues := bytes.Count(b.content, []byte("\n"))+1, len(b.content)
	if columns.Missing == Refuse {
		mostValues /= 2
	}
	var err error
	b.rows, err = newBuilder(b.header, b.selection, columns, lines, min(lines*(len(b.inputs)+len(b.targets)), mostValues))
	if err != nil {
		return nil, err
	}
	if b.absent {
		b.rows.Shapes = map[string][]int{"": {len(b.names)}}
	}
	lastLine := 0
	for record, err := range b.records() {
		kept := b.rows.Rows
		if err == nil {
			err = b.addRow(record)
		}
		if err != nil {
			return nil, err
		}
		if b.rows.Rows > kept {
			lastLine = b.lineOf(0)
		}
	}
	if b.rows.Rows+b.rows.dropped == 0 {
		return nil, usage.Errorf("%s has no rows below its header on line %d", b.file, b.line)
	}
	if b.rows.endsInTotals() {
		return nil, usage.Errorf("%s:%d: this row holds the totals of those above it; delete it", b.file, lastLine)
	}
	return b.rows.finish()
}

func (b *body) addRow(record []string) error {
	for _, column := range b.unnamed {
		if Clean(record[column]) != "" {
			return usage.Errorf(`%s:%d: column %d holds %.40q but has no name; name it, or leave it out with drop = [""]`,
				b.file, b.lineOf(column), column+1, record[column])
		}
	}
	if b.words > 0 && slices.Equal(record, b.written) {
		return usage.Errorf("%s:%d: this row repeats the header; delete it", b.file, b.lineOf(0))
	}
	b.record = record
	return b.rows.add(b)
}
