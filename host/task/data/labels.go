package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

// maxClasses bounds a class index, which a float32 must hold exactly.
const maxClasses = 1 << 20

// setLabels reads the target column as the listed classes, as numbers, or else as words.
func (e *Examples) setLabels(rows *table.Table, recipe Recipe) error {
	classes := recipe.Classes
	if len(classes) == 0 {
		isNumber := func(label table.Label) bool { return label.IsNumber }
		if slices.ContainsFunc(rows.Labels, isNumber) {
			return e.setNumberLabels(rows, recipe.Targets)
		}
		var err error
		if classes, err = sortedWords(rows.Labels); err != nil {
			return err
		}
		if i := slices.IndexFunc(rows.Labels, mayBeMissing); i >= 0 {
			e.note("%s: %q is taken as a class, not as a missing value; list the classes in classes = […] to confirm that",
				rows.Labels[i].Place, rows.Labels[i].Text)
		}
	}
	indices, err := classIndices(rows.Labels, classes)
	if err != nil {
		return err
	}
	e.classes, e.labels = len(classes), perRow(indices, rows.LabelOfRow)
	e.preprocessing.Classes = classes
	return nil
}

// setNumberLabels takes numbers as they are: class indices, or probabilities under bce.
func (e *Examples) setNumberLabels(rows *table.Table, kind Targets) error {
	const advice = "; fix it, or list the labels in classes = […]"
	numbers := make([]float64, len(rows.Labels))
	for i, label := range rows.Labels {
		number, isNumber := numberOf(label)
		switch {
		case !isNumber:
			return usage.Errorf("%s: %q is not a number, as other labels are"+advice, label.Place, label.Text)
		case kind == Probabilities && (number < 0 || number > 1):
			return usage.Errorf("%s: bce takes targets from 0 to 1, found %s"+advice, label.Place, label.Text)
		case kind == ClassIndex && (number < 0 || number >= maxClasses || number != math.Trunc(number)):
			return usage.Errorf("%s: a class is a whole number from 0 to %d, found %s"+advice, label.Place, maxClasses-1, label.Text)
		}
		numbers[i] = number
	}
	if kind == Probabilities {
		e.targets, e.targetWidth = perRow(numbers, rows.LabelOfRow), 1
		return nil
	}
	e.topLabel = &rows.Labels[slices.Index(numbers, slices.Max(numbers))]
	e.classes, e.labels = int(slices.Max(numbers))+1, perRow(converted[int32](numbers), rows.LabelOfRow)
	return nil
}

func numberOf(label table.Label) (float64, bool) {
	if label.IsNumber {
		return label.Number, true
	}
	return table.Truth(label.Text)
}

// CheckClassCount is for a model whose outputs are counted from the data. It refuses numbered
// labels, such as years, that leave most classes without a row, and notes a smaller gap.
func (e *Examples) CheckClassCount() error {
	top := e.topLabel
	if top == nil {
		return nil
	}
	used := len(slices.Compact(slices.Sorted(slices.Values(e.labels))))
	if used == e.classes {
		return nil
	}
	finding := fmt.Sprintf("%s: class %s makes %d outputs, as classes count from 0, but the labels use %d of them; "+
		"list the labels in classes = […], or give the number of outputs in place of out=auto", top.Place, top.Text, e.classes, used)
	if 2*used < e.classes {
		return usage.Errorf("%s", finding)
	}
	e.note("%s", finding)
	return nil
}

// noteUntrainedClass points to a label that only a validation or test file has, which may be a slip.
func (e *Examples) noteUntrainedClass(rows *table.Table) {
	trained := make([]bool, e.classes)
	for row, class := range e.labels {
		if row < e.pool() {
			trained[class] = true
		} else if !trained[class] {
			label := rows.Labels[rows.LabelOfRow[row]]
			e.note("%s: the training file has no row of the class %q", label.Place, label.Text)
			return
		}
	}
}

// sortedWords lists the classes. It refuses two that may be one word typed in two ways.
func sortedWords(labels []table.Label) ([]string, error) {
	var words []string
	allTruths := true
	for _, label := range labels {
		words = append(words, label.Text)
		_, isTruth := table.Truth(label.Text)
		allTruths = allTruths && isTruth
	}
	if allTruths {
		return []string{"false", "true"}, nil
	}
	if later, earlier, found := alike(labels); found {
		return nil, usage.Errorf("%s: is the label %q the same class as %q (%s)? List the classes in classes = […]",
			later.Place, later.Text, earlier.Text, earlier.Place)
	}
	slices.Sort(words)
	return slices.Compact(words), nil
}

// alike finds two labels that differ only in letter case or a final period.
func alike(labels []table.Label) (later, earlier table.Label, found bool) {
	seen := map[string]table.Label{}
	for _, label := range labels {
		earlier, twice := seen[looseWord(label.Text)]
		if !twice {
			seen[looseWord(label.Text)] = label
		} else if earlier.Text != label.Text {
			return label, earlier, true
		}
	}
	return later, earlier, false
}

func mayBeMissing(label table.Label) bool { return table.MayBeMissing(label.Text) }

func looseWord(text string) string {
	return strings.TrimSuffix(table.Fold(text), ".")
}

// classIndices finds each label among the classes: as written, as the same number, or loosely.
func classIndices(labels []table.Label, classes []string) ([]int32, error) {
	index := map[any]int32{}
	type loose string
	for i, class := range slices.Backward(classes) {
		if _, twice := index[table.Clean(class)]; twice {
			return nil, usage.Errorf("classes lists %q twice", class)
		}
		index[table.Clean(class)] = int32(i)
		index[loose(looseWord(class))] = int32(i)
		if number, err := strconv.ParseFloat(class, 64); err == nil {
			index[number] = int32(i)
		}
	}
	indices := make([]int32, len(labels))
	for i, label := range labels {
		class, found := index[label.Text]
		if number, isNumber := numberOf(label); !found && isNumber {
			class, found = index[number]
		}
		if !found {
			class, found = index[loose(looseWord(label.Text))]
		}
		if !found {
			return nil, usage.Errorf("%s: %w", label.Place, usage.Unknown("class", label.Text, classes))
		}
		indices[i] = class
	}
	return indices, nil
}

// perRow gives each row the value of its label.
func perRow[T any](byLabel []T, labelOfRow []int32) []T {
	byRow := make([]T, len(labelOfRow))
	for row, label := range labelOfRow {
		byRow[row] = byLabel[label]
	}
	return byRow
}
