// Package table reads numbers and labels from NumPy's files, and from CSV files as programs and
// spreadsheets save them. It works out the header line, the separator and the decimal mark. Where a
// file can be read in two ways it refuses, and names the key of a task file that settles the matter.
package table

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/optzoo/optzoo/internal/usage"
)

// The limits of one file.
const (
	MaxBytes  = 1 << 30     // both as it is and unpacked
	MaxValues = 200_000_000 // rows × columns read
)

// Dialect settles how a file is written. Fields left zero are worked out from the file.
type Dialect struct {
	Separator  string
	Decimal    string // "." or ","
	Header     Header
	HeaderLine int // from 1
}

// Header says whether a CSV file has one.
type Header int

// Under DetectHeader a file needs one too, and it must be plain that it is no row of data.
const (
	DetectHeader Header = iota
	HasHeader
	NoHeader
)

// Check refuses a dialect that no file can have.
func (d Dialect) Check() error {
	switch {
	case len(d.Separator) > 1 || strings.ContainsAny(d.Separator, "\"\r\n\x00"):
		return usage.Errorf(`separator is one character, such as ",", ";" or "\t"; found %q`, d.Separator)
	case d.Decimal != "" && d.Decimal != "." && d.Decimal != ",":
		return usage.Errorf(`decimal is "." or ","; found %q`, d.Decimal)
	case d.HeaderLine < 0:
		return usage.Errorf("header_line counts from 1; found %d", d.HeaderLine)
	case d.HeaderLine > 0 && d.Header == NoHeader:
		return usage.Errorf("header = false says that there is no header; leave out header_line")
	}
	return nil
}

// Missing says what becomes of a row with a missing value.
type Missing string

// The choices, as a task file writes them. Under both Mean and Drop, a row without its target is left out.
const (
	Refuse Missing = ""
	Mean   Missing = "mean" // the table holds NaN, for the caller to fill in
	Drop   Missing = "drop"
)

// Columns says which columns to read. Names match whatever their letter case and spacing.
type Columns struct {
	Targets, Drop []string

	// If Inputs is nil, every other column is one, and inputs and targets keep the file's order.
	// Otherwise both come in the order given, and other columns are passed over.
	Inputs []string

	Labels                  bool // the one target column holds labels, which may be words
	UnitInputs, UnitTargets bool // numbers must lie between 0 and 1

	Categorical []string // inputs that hold categories
	Classes     []string // labels that are taken as such even if they look like a missing value
	Missing     Missing
	Split       string // "train", "validation" or "test": which to take from a .npz file that has several
}

// expanded puts the columns that each of the task's names stands for in its place.
func (c Columns) expanded(expand func(string) []string) Columns {
	for _, names := range []*[]string{&c.Targets, &c.Drop, &c.Categorical} {
		var expanded []string
		for _, name := range *names {
			expanded = append(expanded, expand(name)...)
		}
		*names = expanded
	}
	return c
}

// Table holds the rows of a file, row-major.
type Table struct {
	Rows                    int
	InputNames, TargetNames []string
	Inputs, Targets         []float64

	// Under Columns.Labels these stand in for Targets.
	Labels     []Label
	LabelOfRow []int32

	// Categories has a list for each input, which is nil unless it is categorical. Inputs then holds an index into that.
	Categories [][]Label

	Notes  []string         // tell of the rows that were left out for a missing value
	Shapes map[string][]int // in the first file, of one row of each NumPy array, by its name; or of a file without a header
}

// Label is one of the texts in a column of labels or categories.
type Label struct {
	Text     string
	Number   float64
	IsNumber bool
	Place    string // the file, line and column where it first stands
}

// Append adds the rows of a table with the same columns. Labels and categories may then hold a text twice.
func (t *Table) Append(more *Table) {
	t.Rows += more.Rows
	t.Notes = append(t.Notes, more.Notes...)
	before := len(t.Inputs)
	t.Inputs = append(t.Inputs, more.Inputs...)
	for column, categories := range more.Categories {
		if categories == nil {
			continue
		}
		for i := before + column; i < len(t.Inputs); i += len(t.InputNames) {
			t.Inputs[i] += float64(len(t.Categories[column]))
		}
		t.Categories[column] = append(t.Categories[column], categories...)
	}
	t.Targets = append(t.Targets, more.Targets...)
	for _, label := range more.LabelOfRow {
		t.LabelOfRow = append(t.LabelOfRow, label+int32(len(t.Labels)))
	}
	t.Labels = append(t.Labels, more.Labels...)
}

// Read reads a CSV file's content, which is UTF-8 or has a byte-order mark. Errors call it by name.
func Read(name string, content []byte, columns Columns, dialect Dialect) (*Table, error) {
	text, err := decoded(content)
	if err != nil {
		return nil, usage.Errorf("%s: %w", name, err)
	}
	if bytes.Contains(text, []byte("\r")) {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	head, err := findHeader(name, text, columns, dialect)
	if err != nil {
		return nil, err
	}
	if head.absent {
		columns = columns.expanded(head.numbered)
	}
	chosen, err := head.choose(columns)
	if err != nil {
		return nil, err
	}
	rows := &body{header: head, selection: chosen, content: text[head.end:]}
	if err := rows.checkQuotes(head.written, head.line); err != nil {
		return nil, err
	}
	if err := rows.settleDecimal(dialect.Decimal); err != nil {
		return nil, err
	}
	return rows.read(columns)
}

// Clean gives text one Unicode form and single spaces, with nothing invisible at its ends.
func Clean(text string) string {
	text = strings.Join(strings.Fields(norm.NFKC.String(text)), " ")
	return strings.TrimFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) })
}

// Fold is Clean without regard to letter case.
func Fold(text string) string { return cases.Fold().String(Clean(text)) }

// decoded gives UTF-8 without a byte-order mark. It makes no copy of content that can't have one.
func decoded(content []byte) ([]byte, error) {
	if len(content) == 0 || content[0] < utf8.RuneSelf {
		return content, nil
	}
	text, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), content)
	return text, err
}
