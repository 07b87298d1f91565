package data

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/data/table"
	"github.com/optzoo/optzoo/host/usage"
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
	}
	indices, err := classIndices(rows.Labels, classes)
	if err != nil {
		return err
	}
	e.classes, e.labels = len(classes), perRow(indices, rows.LabelOfRow)
	return nil
}

// setNumberLabels takes numbers as they are: class indices, or probabilities under bce.
func (e *Examples) setNumberLabels(rows *table.Table, kind Targets) error {
	const cure = "; mend it, or list the labels in classes = […]"
	numbers := make([]float64, len(rows.Labels))
	for i, label := range rows.Labels {
		number := label.Number
		switch {
		case !label.IsNumber:
			return usage.Errorf("%s: %q is not a number, as other labels are"+cure, label.Place, label.Text)
		case kind == Probabilities && (number < 0 || number > 1):
			return usage.Errorf("%s: bce takes targets from 0 to 1, found %s"+cure, label.Place, label.Text)
		case kind == ClassIndex && (number < 0 || number >= maxClasses || number != math.Trunc(number)):
			return usage.Errorf("%s: a class is a whole number from 0 to %d, found %s"+cure, label.Place, maxClasses-1, label.Text)
		}
		numbers[i] = number
	}
	if kind == Probabilities {
		e.targets, e.targetWidth = perRow(numbers, rows.LabelOfRow), 1
		return nil
	}
	indices := make([]int32, len(numbers))
	for i, number := range numbers {
		indices[i] = int32(number)
	}
	e.topLabel = &rows.Labels[slices.Index(numbers, slices.Max(numbers))]
	e.classes, e.labels = int(e.topLabel.Number)+1, perRow(indices, rows.LabelOfRow)
	return nil
}

// sortedWords lists the classes. It refuses two that may be one word typed in two ways.
func sortedWords(labels []table.Label) ([]string, error) {
	var words []string
	seen := map[string]table.Label{}
	for _, label := range labels {
		earlier, twice := seen[looseWord(label.Text)]
		if !twice {
			seen[looseWord(label.Text)] = label
			words = append(words, label.Text)
		} else if earlier.Text != label.Text {
			return nil, usage.Errorf("%s: is the label %q the same class as %q (%s)? List the classes in classes = […]",
				label.Place, label.Text, earlier.Text, earlier.Place)
		}
	}
	slices.Sort(words)
	return words, nil
}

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
		if !found && label.IsNumber {
			class, found = index[label.Number]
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
