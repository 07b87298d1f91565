package numpy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
	"go.starlark.net/syntax"
)

// maxHeaderBytes is well above the 10,000 characters that numpy.load allows.
const maxHeaderBytes = 1 << 16

// header describes the values that follow it.
type header struct {
	dtype   string
	fortran bool
	shape   []int
}

// readHeader reads the start of a file of format 1.0, 2.0 or 3.0, up to its values.
func readHeader(content io.Reader) (header, error) {
	var start struct {
		Magic        [len(npy.Magic)]byte
		Major, Minor byte
	}
	if err := binary.Read(content, binary.LittleEndian, &start); err != nil {
		return header{}, err
	}
	if start.Magic != npy.Magic {
		return header{}, errors.New("it does not start as a .npy file does")
	}
	lengthBytes, known := map[byte]int{1: 2, 2: 4, 3: 4}[start.Major]
	if !known {
		return header{}, fmt.Errorf("its format is %d.%d, not 1.0, 2.0 or 3.0", start.Major, start.Minor)
	}
	var stated [4]byte
	if _, err := io.ReadFull(content, stated[:lengthBytes]); err != nil {
		return header{}, err
	}
	length := binary.LittleEndian.Uint32(stated[:])
	if length > maxHeaderBytes {
		return header{}, fmt.Errorf("its header claims to have %d bytes", length)
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(content, text); err != nil {
		return header{}, err
	}
	return parseHeader(string(text))
}

// python2Marks finds the L of 3L, and the u of u'shape'.
var python2Marks = regexp.MustCompile(`(\d)L\b|([{,:]\s*)u(['"])`)

// parseHeader reads a Python dictionary, which Starlark writes in the same way. It evaluates nothing.
func parseHeader(text string) (header, error) {
	text = python2Marks.ReplaceAllString(strings.TrimSpace(text), "$1$2$3")
	parsed, err := new(syntax.FileOptions).ParseExpr("header", text, 0)
	if err != nil {
		return header{}, err
	}
	entries := map[any]syntax.Expr{}
	if dictionary, ok := parsed.(*syntax.DictExpr); ok {
		for _, item := range dictionary.List {
			entry := item.(*syntax.DictEntry)
			entries[literal(entry.Key)] = entry.Value
		}
	}
	dtype, plain := literal(entries["descr"]).(string)
	if !plain {
		dtype = "structured"
	}
	fortran, hasOrder := literal(entries["fortran_order"]).(bool)
	shape, hasShape := integers(entries["shape"])
	if entries["descr"] == nil || !hasOrder || !hasShape {
		return header{}, fmt.Errorf("its header, %.100q, does not give descr, fortran_order and shape", text)
	}
	return header{dtype: dtype, fortran: fortran, shape: shape}, nil
}

// literal returns the value of a string, a number, True or False, and nil for anything else.
func literal(expression syntax.Expr) any {
	switch e := expression.(type) {
	case *syntax.Literal:
		return e.Value
	case *syntax.Ident:
		return map[string]any{"True": true, "False": false}[e.Name]
	}
	return nil
}

// integers returns the items of a tuple of whole numbers.
func integers(expression syntax.Expr) (items []int, ok bool) {
	if enclosed, ok := expression.(*syntax.ParenExpr); ok {
		return integers(enclosed.X)
	}
	tuple, ok := expression.(*syntax.TupleExpr)
	if !ok {
		return nil, false
	}
	for _, item := range tuple.List {
		value, ok := literal(item).(int64)
		if !ok {
			return nil, false
		}
		items = append(items, int(value))
	}
	return items, true
}

// flatHeader announces count values in the one spelling that npyio reads.
func flatHeader(dtype string, count int) io.Reader {
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d,), }\n", dtype, count)
	return bytes.NewReader(fmt.Appendf(npy.Magic[:], "\x01\x00%c\x00%s", len(text), text))
}
