package data

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/headroom"
	"github.com/optzoo/optzoo/internal/usage"
)

// category is what the spellings of one category share: 3 and 3.0, or True and TRUE.
type category struct {
	number float64
	word   string // empty for a whole number
}

func categoryOf(label table.Label) category {
	const exactUpTo = 1 << 53
	if value, ok := table.Truth(label.Text); ok {
		return category{number: value}
	}
	switch {
	case !label.IsNumber:
		return category{number: math.Inf(1), word: label.Text}
	case label.Number == math.Trunc(label.Number) && math.Abs(label.Number) < exactUpTo:
		return category{number: label.Number}
	default:
		return category{number: label.Number, word: strings.Replace(label.Text, ",", ".", 1)} // 1.1 and 1.10 may be two codes
	}
}

func (c category) compare(other category) int {
	return cmp.Or(cmp.Compare(c.number, other.number), strings.Compare(c.word, other.word))
}

// oneHot says how a categorical column becomes one column for each category of the training rows.
type oneHot struct {
	width  int
	places []int // for each of the column's texts; -1 if no training row has its category
}

// encodeCategories puts one-hot columns in the place of each categorical one. A missing value stays NaN in all of them.
func (e *Examples) encodeCategories(train []int32) error {
	codes, width, widest := make([]oneHot, e.width), 0, 0
	for column, labels := range e.categories {
		codes[column].width = 1
		if labels != nil {
			codes[column] = e.planOneHot(column, train)
		}
		width += codes[column].width
		if codes[column].width > codes[widest].width {
			widest = column
		}
	}
	if e.rows*width > table.MaxValues {
		return usage.Errorf("%s: one-hot encoded, its %d rows pass the limit of %d values; column %q has %d categories: leave it out with drop",
			e.name, e.rows, table.MaxValues, e.inputNames[widest], codes[widest].width)
	}
	if err := headroom.Require(e.name, (8+4)*int64(e.rows*width)); err != nil {
		return err
	}
	encoded := make([]float64, e.rows*width)
	rest := encoded
	for i, value := range e.inputs {
		code := codes[i%e.width]
		code.write(rest[:code.width], value)
		rest = rest[code.width:]
	}
	e.inputs, e.width = encoded, width
	return nil
}

func (c oneHot) write(dst []float64, value float64) {
	if c.places == nil || math.IsNaN(value) {
		for i := range dst {
			dst[i] = value
		}
	} else if place := c.places[int(value)]; place >= 0 {
		dst[place] = 1
	}
}

func (e *Examples) planOneHot(column int, train []int32) oneHot {
	labels := e.categories[column]
	inTraining := make([]bool, len(labels))
	for _, row := range train {
		if index := e.inputs[int(row)*e.width+column]; !math.IsNaN(index) {
			inTraining[int(index)] = true
		}
	}
	var seen []table.Label
	spellings := map[category]string{} // the first of each
	for index, label := range labels {
		if _, known := spellings[categoryOf(label)]; inTraining[index] && !known {
			spellings[categoryOf(label)] = label.Text
			seen = append(seen, label)
		}
	}
	sorted := slices.SortedFunc(maps.Keys(spellings), category.compare)
	code := oneHot{width: len(sorted), places: make([]int, len(labels))}
	for index, label := range labels {
		place, found := slices.BinarySearchFunc(sorted, categoryOf(label), category.compare)
		if !found {
			place = -1
		}
		code.places[index] = place
	}
	described := &e.preprocessing.Columns[column]
	for _, each := range sorted {
		described.Categories = append(described.Categories, spellings[each])
	}
	e.noteDoubtfulCategories(seen)
	e.noteUnseenCategories(column, code)
	return code
}

func (e *Examples) noteDoubtfulCategories(labels []table.Label) {
	if i := slices.IndexFunc(labels, mayBeMissing); i >= 0 {
		e.note("%s: %q is taken as a category, not as a missing value", labels[i].Place, labels[i].Text)
	}
	if later, earlier, found := alike(labels); found {
		e.note("%s: %q and %q are taken as two categories", later.Place, later.Text, earlier.Text)
	}
}

func (e *Examples) noteUnseenCategories(column int, code oneHot) {
	var first table.Label
	count := 0
	for i := column; i < len(e.inputs); i += e.width {
		if index := e.inputs[i]; !math.IsNaN(index) && code.places[int(index)] < 0 {
			first = cmp.Or(first, e.categories[column][int(index)])
			count++
		}
	}
	if count > 0 {
		e.note("%s: no training row has the category %q; such cells of held-out rows (%d) are encoded as all zeros", first.Place, first.Text, count)
	}
}
