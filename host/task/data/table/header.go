package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/optzoo/optzoo/internal/usage"
)

// The header is looked for in this many records and bytes at the top of a file.
const (
	searchedRecords = 100
	searchedBytes   = 16 << 20
)

// header is the row that names the columns.
type header struct {
	file      string
	separator rune
	names     []string
	written   []string // the names before they were cleaned
	absent    bool     // the file has none, and the names are numbers
	line      int      // 0 in a file without lines or without a header
	end       int      // offset of the first row
	lastLine  int      // a quoted name may span lines

	wanted, words int // how many of the names were asked for, and how many are words
}

// where names the header in a message.
func (h header) where() string {
	if h.line == 0 {
		return h.file
	}
	return fmt.Sprintf("%s:%d", h.file, h.line)
}

// widthSource names what says how many cells a row has.
func (h header) widthSource() string {
	if h.absent {
		return "a usual row"
	}
	return fmt.Sprintf("the header on line %d", h.line)
}

func errNotUTF8(file string) error {
	return usage.Errorf(`%s is not UTF-8 text; save it as "CSV UTF-8"`, file)
}

func newReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != '\t' // or it would swallow the tab after an empty cell
	return reader
}

// findHeader takes the record and separator that give the most of the wanted names, and then
// the most words. That passes over titles and notes above the table.
func findHeader(file string, text []byte, columns Columns, dialect Dialect) (header, error) {
	if dialect.Header == NoHeader {
		return numberColumns(file, text, columns, dialect)
	}
	wanted := map[string]bool{}
	for _, name := range slices.Concat(columns.Targets, columns.Inputs, columns.Categorical) {
		wanted[Fold(name)] = true
	}
	separators := dialect.Separator
	if separators == "" {
		separators = ",;\t|"
	}
	var best header
	for _, separator := range separators {
		found := bestRecord(text[:min(len(text), searchedBytes)], separator, wanted, dialect.HeaderLine)
		if found.beats(best) {
			best = found
		}
	}
	best.file, best.lastLine = file, bytes.Count(text[:best.end], []byte("\n"))

	top := text[:min(len(text), 1024)]
	switch {
	case best.wanted < len(wanted) && (bytes.IndexByte(top, 0) >= 0 || !utf8.Valid(text[:best.end])):
		return best, errNotUTF8(file)
	case best.names == nil && dialect.HeaderLine > 0:
		return best, usage.Errorf("%s: header_line is %d, but no row starts there", file, dialect.HeaderLine)
	case best.names == nil:
		return best, usage.Errorf("%s is empty; it needs a header and rows", file)
	case dialect.HeaderLine > 0, columns.Inputs != nil && best.wanted == len(wanted): // a held-out file with the training file's names
		return best, nil
	}
	return best, best.checkNotData(text, dialect.Header)
}

func bestRecord(text []byte, separator rune, wanted map[string]bool, onlyLine int) header {
	reader := newReader(text, separator)
	reader.LazyQuotes = true // a title may hold anything
	var best header
	for range max(searchedRecords, onlyLine) {
		record, err := reader.Read()
		if err != nil {
			break
		}
		line, _ := reader.FieldPos(0)
		if isBlank(record) || onlyLine > 0 && line != onlyLine {
			continue
		}
		candidate := header{separator: separator, line: line, end: int(reader.InputOffset())}
		numbers := candidate.take(record, wanted)
		if best.names != nil && best.wanted >= len(wanted) && 2*numbers > len(record) {
			break // the rows have begun
		}
		if candidate.beats(best) {
			best = candidate
		}
	}
	return best
}

// take makes record the header's names, and counts the numbers among them.
func (h *header) take(record []string, wanted map[string]bool) (numbers int) {
	h.written = slices.Clone(record)
	seen := map[string]bool{}
	for _, cell := range record {
		name := Clean(cell)
		h.names = append(h.names, name)
		if folded := Fold(name); wanted[folded] {
			seen[folded] = true
		}
		if isNumber(name) {
			numbers++
		} else if strings.ContainsFunc(name, unicode.IsLetter) {
			h.words++
		}
	}
	h.wanted = len(seen)
	return numbers
}

func (h header) beats(other header) bool {
	switch {
	case h.names == nil || other.names == nil:
		return h.names != nil
	case h.wanted != other.wanted:
		return h.wanted > other.wanted
	default:
		return h.words > other.words
	}
}

func isBlank(record []string) bool {
	return !slices.ContainsFunc(record, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
