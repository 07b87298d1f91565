package data

import (
	"github.com/optzoo/optzoo/host/data/table"
)

// readCSV reads a user's training file, and the validation and test files with the same columns.
func readCSV(recipe Recipe) (*Examples, error) {
	columns := recipe.columns()
	all, err := table.ReadFile(recipe.Train, columns, recipe.Dialect)
	if err != nil {
		return nil, err
	}
	columns.Inputs, columns.Targets, columns.Drop = all.InputNames, all.TargetNames, nil
	var added [2]int
	for i, path := range []string{recipe.Validation.File, recipe.Test.File} {
		if path == "" {
			continue
		}
		more, err := table.ReadFile(path, columns, recipe.Dialect)
		if err != nil {
			return nil, err
		}
		added[i] = more.Rows
		all.Append(more)
	}
	examples, err := fromTable(recipe.Train, all, recipe)
	if err != nil {
		return nil, err
	}
	examples.validationRows, examples.testRows = added[0], added[1]
	return examples, nil
}

func (r Recipe) columns() table.Columns {
	return table.Columns{
		Targets:     r.Target,
		Drop:        r.Drop,
		Labels:      len(r.Target) == 1 && (r.Targets != Numbers || len(r.Classes) > 0),
		UnitTargets: r.Targets == Probabilities,
		UnitInputs:  r.Targets == Probabilities && r.Reconstruct,
	}
}

func fromTable(name string, rows *table.Table, recipe Recipe) (*Examples, error) {
	examples := &Examples{name: name, rows: rows.Rows, width: len(rows.InputNames), inputs: rows.Inputs}
	if rows.Labels != nil {
		return examples, examples.setLabels(rows, recipe)
	}
	examples.targets, examples.targetWidth = rows.Targets, len(rows.TargetNames)
	return examples, nil
}
