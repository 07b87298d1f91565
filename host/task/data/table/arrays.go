package table

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/optzoo/optzoo/host/task/data/numpy"
	"github.com/optzoo/optzoo/internal/usage"
)

// maxArrayColumns bounds the columns of a file of arrays, each of which gets a name.
const maxArrayColumns = 1 << 20

// arrays reads NumPy arrays as one table. Their first axis runs over the rows, and the rest give the columns.
type arrays struct {
	*builder
	head   header
	cells  []arrayColumn
	groups map[string][]string // the columns that each array's name stands for
	shapes map[string][]int
	rows   int
	row    int // the current one
}

type arrayColumn struct {
	*numpy.Array
	index int
}

func newArrays(file string) *arrays {
	return &arrays{head: header{file: file}, groups: map[string][]string{}, shapes: map[string][]int{}}
}

// readMatrix reads a .npy file. Its columns are named 0, 1 and so on, and a task may count them back from -1.
func readMatrix(file string, content []byte, columns Columns) (*Table, error) {
	a := newArrays(file)
	array, err := numpy.Open(bytes.NewReader(content), int64(len(content)))
	if err == nil {
		err = a.include("", array)
	}
	if err != nil {
		return nil, usage.Errorf("%s: %w", file, err)
	}
	return a.read(columns, a.head.numbered)
}

// include loads an array, and adds its columns.
func (a *arrays) include(name string, array *numpy.Array) error {
	if len(a.cells) == 0 {
		a.rows = array.Rows
	}
	width := len(a.cells) + array.Columns
	switch {
	case array.Rows != a.rows:
		return fmt.Errorf("it has %d rows, but the arrays before it have %d; leave those that are not examples out with drop", array.Rows, a.rows)
	case width > maxArrayColumns:
		return fmt.Errorf("%d columns pass the limit of %d", width, maxArrayColumns)
	case a.rows*width > MaxValues:
		return fmt.Errorf("%d rows of %d columns pass the limit of %d values", a.rows, width, MaxValues)
	}
	if err := array.Load(); err != nil {
		return err
	}
	for index := range array.Columns {
		column := name
		if name == "" {
			column = strconv.Itoa(index)
		} else if array.Columns > 1 {
			column = fmt.Sprintf("%s[%d]", name, index)
		}
		a.cells = append(a.cells, arrayColumn{array, index})
		a.head.names = append(a.head.names, column)
		a.groups[name] = append(a.groups[name], column)
	}
	a.shapes[name] = array.Shape[1:]
	return nil
}

// read takes the table's rows. expand gives the columns that a name in the task stands for.
func (a *arrays) read(columns Columns, expand func(string) []string) (*Table, error) {
	columns = columns.expanded(expand)
	chosen, err := a.head.choose(columns)
	if err != nil {
		return nil, err
	}
	if a.builder, err = newBuilder(a.head, chosen, columns, a.rows, a.rows*len(a.cells)); err != nil {
		return nil, err
	}
	a.Shapes = a.shapes
	for a.row = range a.rows {
		if err := a.add(a); err != nil {
			return nil, err
		}
	}
	return a.finish()
}

func (a *arrays) text(column int) string {
	return a.cells[column].Text(a.row, a.cells[column].index)
}

func (a *arrays) number(column int) (float64, bool) {
	if a.cells[column].HoldsText() {
		return decimalPoint.parseUngrouped(Clean(a.text(column)))
	}
	value := a.cells[column].Number(a.row, a.cells[column].index)
	return value, !math.IsNaN(value)
}

func (a *arrays) place(column int) string {
	return fmt.Sprintf("%s: row %d (from 0), column %q", a.file, a.row, a.names[column])
}

func (a *arrays) notANumber(column int) error {
	return usage.Errorf("%s: %.40q is not a number; %s", a.place(column), a.text(column), a.adviceForWord(column))
}
