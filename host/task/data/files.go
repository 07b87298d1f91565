package data

import (
	"maps"
	"slices"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

// readFiles reads a user's training file, and the validation and test files with the same columns.
func readFiles(recipe Recipe) (*Examples, error) {
	columns := recipe.columns()
	all, err := table.ReadFile(recipe.Train, columns, recipe.Dialect)
	if err != nil {
		return nil, err
	}
	var targetShape []int
	for name, shape := range all.Shapes {
		if err := checkImageShape(recipe.Input, recipe.Train, shape); err != nil {
			return nil, err
		}
		if slices.Equal(recipe.Target, []string{name}) && len(shape) > 1 {
			targetShape = shape
		}
	}

	columns.Inputs, columns.Targets, columns.Drop, columns.Categorical = all.InputNames, all.TargetNames, nil, nil
	for i, categories := range all.Categories {
		if categories != nil {
			columns.Categorical = append(columns.Categorical, all.InputNames[i])
		}
	}
	var added [2]int
	for i, held := range []struct{ split, path string }{{"validation", recipe.Validation.File}, {"test", recipe.Test.File}} {
		if held.path == "" {
			continue
		}
		columns.Split = held.split
		more, err := table.ReadFile(held.path, columns, recipe.Dialect)
		if err != nil {
			return nil, err
		}
		if err := checkSameShapes(held.path, more.Shapes, all.Shapes); err != nil {
			return nil, err
		}
		added[i] = more.Rows
		all.Append(more)
	}
	examples, err := fromTable(recipe.Train, all, recipe)
	if err != nil {
		return nil, err
	}
	examples.validationRows, examples.testRows, examples.targetShape = added[0], added[1], targetShape
	examples.noteUntrainedClass(all)
	return examples, nil
}

func (r Recipe) columns() table.Columns {
	return table.Columns{
		Targets:     r.Target,
		Drop:        r.Drop,
		Labels:      len(r.Target) == 1 && (r.Targets != Numbers || len(r.Classes) > 0),
		UnitTargets: r.Targets == Probabilities,
		UnitInputs:  r.Targets == Probabilities && r.Reconstruct,
		Categorical: r.Categorical,
		Classes:     r.Classes,
		Missing:     r.Missing,
	}
}

// checkImageShape refuses an array of images whose axes are not those of the model's input.
func checkImageShape(input []int, source string, shape []int) error {
	longAxes := func(shape []int) []int {
		return slices.DeleteFunc(slices.Clone(shape), func(side int) bool { return side == 1 })
	}
	isImage := len(input) == 3 && len(longAxes(shape)) > 1 && product(shape) == product(input)
	if isImage && !slices.Equal(longAxes(shape), longAxes(input)) {
		return usage.Errorf("input = %v is channels, height and width, but the images of %s are %v; "+
			"if their channels come last, save x.transpose(0, 3, 1, 2)", input, source, shape)
	}
	return nil
}

// checkSameShapes guards arrays and files without a header, whose columns are matched by number alone.
func checkSameShapes(path string, held, train map[string][]int) error {
	for _, name := range slices.Sorted(maps.Keys(held)) {
		if want, shared := train[name]; shared && !slices.Equal(held[name], want) && product(held[name])*product(want) > 1 {
			return usage.Errorf("%s has rows of shape %v where the training file's are %v", path, held[name], want)
		}
	}
	return nil
}

func fromTable(name string, rows *table.Table, recipe Recipe) (*Examples, error) {
	examples := &Examples{
		name: name, rows: rows.Rows, width: len(rows.InputNames), inputs: rows.Inputs,
		inputNames: rows.InputNames, categories: rows.Categories, notes: rows.Notes,
	}
	examples.preprocessing.TargetColumns = rows.TargetNames
	for _, name := range rows.InputNames {
		examples.preprocessing.Columns = append(examples.preprocessing.Columns, Column{Name: name})
	}
	if rows.Labels != nil {
		return examples, examples.setLabels(rows, recipe)
	}
	if recipe.Targets == ClassIndex || len(recipe.Classes) > 0 {
		return nil, usage.Errorf("%s: class labels are in one column, but the target has %d; for one-hot rows, save y.argmax(1)",
			name, len(rows.TargetNames))
	}
	examples.targets, examples.targetWidth = rows.Targets, len(rows.TargetNames)
	return examples, nil
}
