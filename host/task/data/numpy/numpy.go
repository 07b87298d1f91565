// Package numpy reads a .npy array of numbers or text as rows and columns. npyio does the decoding;
// this package holds a file to its header first, as npyio trusts it.
package numpy

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npy/float16"
)

// Array has one row for each index of its first axis, and its other axes flattened in C order.
type Array struct {
	Shape         []int
	Rows, Columns int

	reader  *npy.Reader
	offsets []int // of each column's first value
	step    int   // from one row's value to the next
	number  func(offset int) float64
	words   []string
}

var plainType = regexp.MustCompile(`^'[<>|=](?:(b1|[iu][1248]|f[248])|([US][1-9]\d{0,8}))'$`)

// Open reads the header of a file of the given size, and checks that the values fill the rest.
func Open(content io.Reader, size int64) (*Array, error) {
	// One byte more lets the source reach its end, where a zip file compares checksums.
	rest := &io.LimitedReader{N: size + 1}
	reader, err := readHeader(content, rest)
	if err != nil {
		return nil, fmt.Errorf("it is cut off, damaged or not from numpy.save: %w", err)
	}
	described := reader.Header.Descr
	itemSize, err := sizeOf(described.Type)
	if err != nil {
		return nil, err
	}
	if len(described.Shape) == 0 || slices.Min(described.Shape) < 1 {
		return nil, fmt.Errorf("its shape is %v, which gives no rows of values", described.Shape)
	}
	wanted := float64(itemSize) // a float can't overflow
	for _, side := range described.Shape {
		wanted *= float64(side)
	}
	if found := rest.N - 1; wanted != float64(found) {
		return nil, fmt.Errorf("its shape %v calls for %.0f bytes, but it has %d; save it again", described.Shape, wanted, found)
	}
	rows := described.Shape[0]
	return &Array{Shape: described.Shape, Rows: rows, Columns: int(wanted) / itemSize / rows, reader: reader}, nil
}

// readHeader reads content through rest, which counts what is left of it.
func readHeader(content io.Reader, rest *io.LimitedReader) (reader *npy.Reader, err error) {
	defer func() {
		if recover() != nil { // npyio slices a header without looking
			err = errors.New("its header can't be read")
		}
	}()
	buffered := bufio.NewReader(content)
	rest.R = buffered
	// Version 2 states the header's length in 32 bits, and npyio would allocate that.
	if start, _ := buffered.Peek(12); len(start) == 12 && start[6] == 2 && int64(binary.LittleEndian.Uint32(start[8:])) > rest.N {
		return nil, io.ErrUnexpectedEOF
	}
	return npy.NewReader(rest)
}

// sizeOf gives the bytes of one value. It refuses objects, which are pickles.
func sizeOf(dtype string) (int, error) {
	match := plainType.FindStringSubmatch(dtype)
	if match == nil {
		return 0, fmt.Errorf("its dtype is %.60s; save plain numbers or text, as from astype(float) or astype(str)", dtype)
	}
	code := match[1] + match[2]
	size, err := strconv.Atoi(code[1:])
	if code[0] == 'U' {
		size *= 4
	}
	return size, err
}

// Load reads the values.
func (a *Array) Load() error {
	var decoded npy.Array
	if err := a.reader.Read(&decoded); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	a.reader = nil
	a.layOut(decoded.Fortran())
	switch values := decoded.Data().(type) {
	case []string:
		a.words = values
	case []bool:
		a.number = func(offset int) float64 { return truth[values[offset]] }
	case []float16.Num:
		a.number = func(offset int) float64 { return widen(values[offset]) }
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

// widen mends npyio's conversion, which gives nearly zero for a subnormal number.
func widen(half float16.Num) float64 {
	const exponentBits, fractionBits = 0x7c00, 0x3ff
	value := float64(half.Float32())
	if half.Uint16()&exponentBits == 0 {
		return math.Copysign(float64(half.Uint16()&fractionBits)*0x1p-24, value)
	}
	return value
}

// layOut finds where the values lie. In Fortran order the first axis runs fastest.
func (a *Array) layOut(fortran bool) {
	a.offsets, a.step = make([]int, a.Columns), a.Columns
	if fortran {
		a.step = 1
	}
	for column := range a.offsets {
		if !fortran {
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
