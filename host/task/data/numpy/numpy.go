// Package numpy reads a .npy array of numbers or text as rows and columns. npyio decodes the values.
// It knows only one spelling of a header, so Starlark's parser reads that.
package numpy

import (
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"

	"codeberg.org/sbinet/npyio/npy"
	npyfloat16 "codeberg.org/sbinet/npyio/npy/float16"
	"github.com/x448/float16"
)

// Array has one row for each index of its first axis, and its other axes flattened in C order.
type Array struct {
	Shape         []int
	Rows, Columns int

	encoded io.Reader // the values, as a file for npyio
	fortran bool
	offsets []int // of each column's first value
	step    int   // from one row's value to the next
	number  func(offset int) float64
	words   []string
}

// Open reads the header of a file of the given size. Like numpy.load, it ignores what follows the values.
func Open(content io.Reader, size int64) (*Array, error) {
	rest := &io.LimitedReader{R: content, N: size}
	head, err := readHeader(rest)
	if err != nil {
		return nil, fmt.Errorf("it is cut off, damaged or not from numpy.save: %w", err)
	}
	dtype, itemSize, err := resolveType(head.dtype)
	if err != nil {
		return nil, err
	}
	if len(head.shape) == 0 || slices.Min(head.shape) < 1 {
		return nil, fmt.Errorf("its shape is %v, which gives no rows of values", head.shape)
	}
	wanted := float64(itemSize) // a float can't overflow
	for _, side := range head.shape {
		wanted *= float64(side)
	}
	if wanted > float64(rest.N) {
		return nil, fmt.Errorf("its shape %v calls for %.0f bytes, but it has %d; save it again", head.shape, wanted, rest.N)
	}
	rest.N = int64(wanted)
	rows, count := head.shape[0], int(wanted)/itemSize
	encoded := io.MultiReader(flatHeader(dtype, count), rest)
	return &Array{Shape: head.shape, Rows: rows, Columns: count / rows, encoded: encoded, fortran: head.fortran}, nil
}

// Load reads the values.
func (a *Array) Load() error {
	var decoded npy.Array
	if err := npy.Read(a.encoded, &decoded); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	a.encoded = nil
	a.layOut()
	switch values := decoded.Data().(type) {
	case []string:
		a.words = values
	case []bool:
		a.number = func(offset int) float64 { return truth[values[offset]] }
	case []npyfloat16.Num: // npyio's own conversion gives nearly zero for a subnormal number
		a.number = func(offset int) float64 { return float64(float16.Frombits(values[offset].Uint16()).Float32()) }
	case []float32:
		a.number = numbers(values)
	case []float64:
		a.number = numbers(values)
	default:
		integers := reflect.ValueOf(values)
		if integers.Index(0).CanInt() {
			a.number = func(offset int) float64 { return float64(integers.Index(offset).Int()) }
		} else {
			a.number = func(offset int) float64 { return float64(integers.Index(offset).Uint()) }
		}
	}
	return nil
}

var truth = map[bool]float64{true: 1}

func numbers[T float32 | float64](values []T) func(int) float64 {
	return func(offset int) float64 { return float64(values[offset]) }
}

// layOut finds where the values lie. In Fortran order the first axis runs fastest.
func (a *Array) layOut() {
	a.offsets, a.step = make([]int, a.Columns), a.Columns
	if a.fortran {
		a.step = 1
	}
	for column := range a.offsets {
		if !a.fortran {
			a.offsets[column] = column
			continue
		}
		offset, rest := 0, column
		for _, side := range slices.Backward(a.Shape[1:]) {
			offset, rest = offset*side+rest%side, rest/side
		}
		a.offsets[column] = offset * a.Rows
	}
}

// HoldsText reports whether a loaded array has text in place of numbers.
func (a *Array) HoldsText() bool { return a.words != nil }

// Number gives a value of a loaded array of numbers.
func (a *Array) Number(row, column int) float64 { return a.number(row*a.step + a.offsets[column]) }

// Text gives a value of any loaded array as text.
func (a *Array) Text(row, column int) string {
	if a.HoldsText() {
		return a.words[row*a.step+a.offsets[column]]
	}
	return strconv.FormatFloat(a.Number(row, column), 'f', -1, 64)
}
