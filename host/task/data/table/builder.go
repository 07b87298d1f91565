package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/internal/headroom"
	"github.com/optzoo/optzoo/internal/usage"
)

// row is the current row of a file of any format.
type row interface {
	text(column int) string
	number(column int) (value float64, ok bool)
	// place names a cell, and notANumber says why number refused it and what would help.
	place(column int) string
	notANumber(column int) error
}

// builder makes a table of rows.
type builder struct {
	*Table
	selection
	file    string
	names   []string
	columns Columns

	known map[int]map[string]int32 // for each column of words, their places in its list
	gaps  []int                    // the columns in which the current row has no value

	dropped     int          // rows left out for a missing value
	lost        []int        // for each column, the dropped rows that had no value in it
	droppedSums [2][]float64 // of each input and each target
}

// newBuilder makes room for a number of rows that hold at most so many values.
func newBuilder(h header, chosen selection, columns Columns, rows, values int) (*builder, error) {
	if values > MaxValues {
		return nil, usage.Errorf("%s: %d rows of %d columns pass the limit of %d values",
			h.file, rows, len(chosen.inputs)+len(chosen.targets), MaxValues)
	}
	// Each is read as a float64, and then copied to a float32.
	if err := headroom.Require(h.file, (8+4)*int64(values)); err != nil {
		return nil, err
	}
	b := &builder{
		Table:     &Table{InputNames: h.namesOf(chosen.inputs), TargetNames: h.namesOf(chosen.targets)},
		selection: chosen, file: h.file, names: h.names, columns: columns,
		known: map[int]map[string]int32{}, lost: make([]int, len(h.names)),
		droppedSums: [2][]float64{make([]float64, len(chosen.inputs)), make([]float64, len(chosen.targets))},
	}
	b.Inputs = make([]float64, 0, min(rows*len(chosen.inputs), values))
	b.Categories = make([][]Label, len(chosen.inputs))
	return b, nil
}

// add takes a row, unless it is to be dropped for a missing value.
func (b *builder) add(r row) error {
	b.gaps = b.gaps[:0]
	inputsBefore, targetsBefore := len(b.Inputs), len(b.Targets)
	if err := b.addInputs(r); err != nil {
		return err
	}
	if b.columns.Missing == Mean {
		b.gaps = b.gaps[:0] // inputs are filled in later; a target never is
	}
	if err := b.addTargets(r); err != nil {
		return err
	}
	if len(b.gaps) == 0 {
		b.Rows++
		return nil
	}
	b.sumDropped(0, b.Inputs[inputsBefore:])
	b.sumDropped(1, b.Targets[targetsBefore:])
	b.Inputs, b.Targets = b.Inputs[:inputsBefore], b.Targets[:targetsBefore]
	b.dropped++
	for _, column := range b.gaps {
		b.lost[column]++
	}
	return nil
}

func (b *builder) addInputs(r row) (err error) {
	for i, column := range b.inputs {
		var value float64
		if b.categorical[column] {
			value, err = b.category(r, column, &b.Categories[i])
		} else {
			value, err = b.number(r, column, b.columns.UnitInputs)
		}
		if err != nil {
			return err
		}
		b.Inputs = append(b.Inputs, value)
	}
	return nil
}

func (b *builder) addTargets(r row) error {
	if b.labelled {
		return b.addLabel(r, b.targets[0])
	}
	for _, column := range b.targets {
		value, err := b.number(r, column, b.columns.UnitTargets)
		if err != nil {
			return err
		}
		b.Targets = append(b.Targets, value)
	}
	return nil
}

func (b *builder) number(r row, column int, unit bool) (float64, error) {
	value, ok := r.number(column)
	if !ok {
		cell := Clean(r.text(column))
		if lacksValue(cell) {
			return math.NaN(), b.gap(r, column, "is not a number", "")
		}
		if value, ok = Truth(cell); !ok {
			return 0, r.notANumber(column)
		}
	}
	switch {
	case math.Abs(value) > math.MaxFloat32:
		return 0, usage.Errorf("%s: %.40s is too large for a float32", r.place(column), r.text(column))
	case unit && (value < 0 || value > 1):
		return 0, usage.Errorf("%s: bce takes targets from 0 to 1, found %v", r.place(column), value)
	}
	return value, nil
}

func (b *builder) category(r row, column int, list *[]Label) (float64, error) {
	index, known := b.known[column][r.text(column)]
	if !known {
		if isMissing(Clean(r.text(column))) {
			return math.NaN(), b.gap(r, column, "marks a missing value", "; if it is a category, rename it")
		}
		index = b.learn(r, column, list)
	}
	return float64(index), nil
}

func (b *builder) addLabel(r row, column int) error {
	index, known := b.known[column][r.text(column)]
	if !known {
		cell := Clean(r.text(column))
		listed := func(class string) bool { return cell != "" && strings.EqualFold(class, cell) }
		if isMissing(cell) && !slices.ContainsFunc(b.columns.Classes, listed) {
			return b.gap(r, column, "marks a missing value", "; if it is a class, list it with the others in classes = […]")
		}
	}
	if len(b.gaps) > 0 {
		return nil // a dropped row makes no class
	}
	if !known {
		index = b.learn(r, column, &b.Labels)
	}
	b.LabelOfRow = append(b.LabelOfRow, index)
	return nil
}

// learn adds a cell to its column's list of words, and gives its index there.
func (b *builder) learn(r row, column int, list *[]Label) int32 {
	cell := strings.Clone(r.text(column)) // a cell shares its memory with the whole row
	label := Label{Text: Clean(cell), Place: r.place(column)}
	label.Number, label.IsNumber = r.number(column)
	if b.known[column] == nil {
		b.known[column] = map[string]int32{}
	}
	b.known[column][cell] = int32(len(*list))
	*list = append(*list, label)
	return b.known[column][cell]
}

// gap records a missing value, or refuses it if the task doesn't say what to do with one.
func (b *builder) gap(r row, column int, fault, otherwise string) error {
	if b.columns.Missing != Refuse {
		b.gaps = append(b.gaps, column)
		return nil
	}
	advice := `set missing = "mean" or missing = "drop" under [data], or leave the column out with drop`
	if slices.Contains(b.targets, column) {
		advice = `or leave such rows out with missing = "drop" under [data]`
	}
	if cell := Clean(r.text(column)); cell != "" {
		return usage.Errorf("%s: %q %s; fix it, %s%s", r.place(column), cell, fault, advice, otherwise)
	}
	return usage.Errorf("%s: the cell is empty; fill it in, %s", r.place(column), advice)
}

// adviceForWord says what to do with a column of numbers that holds something else.
func (b *builder) adviceForWord(column int) string {
	if slices.Contains(b.targets, column) {
		return "fix it, or if the column holds labels, use cross_entropy or list them in classes"
	}
	return fmt.Sprintf("fix it, one-hot encode the column with categorical = [%q], or leave it out with drop = [%[1]q]", b.names[column])
}

func (b *builder) finish() (*Table, error) {
	tally := Tally(b.names, b.lost)
	if b.Rows == 0 {
		return nil, usage.Errorf("%s: each of its %d rows has a missing value (%s); leave such columns out with drop", b.file, b.dropped, tally)
	}
	if b.dropped > 0 {
		b.Notes = []string{fmt.Sprintf("%s: dropped %d of %d rows for missing values (%s)", b.file, b.dropped, b.Rows+b.dropped, tally)}
	}
	return b.Table, nil
}

// Tally lists the columns with the largest counts, as `12 in "age", 3 in "income"`.
func Tally(names []string, counts []int) string {
	const mostListed = 5
	var columns []int
	for column, count := range counts {
		if count > 0 {
			columns = append(columns, column)
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return counts[b] - counts[a] })
	var items []string
	for _, column := range columns {
		items = append(items, fmt.Sprintf("%d in %q", counts[column], names[column]))
	}
	return usage.List(items, mostListed)
}
