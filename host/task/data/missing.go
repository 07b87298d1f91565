package data

import (
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

// encode turns a table's categories and missing values into numbers, by what the training rows hold.
func (e *Examples) encode() error {
	categorical := slices.ContainsFunc(e.categories, func(labels []table.Label) bool { return labels != nil })
	fills := e.recipe.Missing == table.Mean && e.inputNames != nil
	if !categorical && !fills {
		return nil
	}
	train, _, _, err := e.split()
	if err == nil && fills && slices.ContainsFunc(e.inputs, math.IsNaN) {
		err = e.countMissing(train)
	}
	if err == nil && categorical {
		err = e.encodeCategories(train)
	}
	if err == nil && fills {
		e.preprocessing.Fill = fillWithMeans(e.inputs, e.width, train)
	}
	return err
}

// countMissing notes how many values will be filled in, and refuses a column that has no mean.
func (e *Examples) countMissing(train []int32) error {
	counts, total := make([]int, e.width), 0
	for i, value := range e.inputs {
		if math.IsNaN(value) {
			counts[i%e.width]++
			total++
		}
	}
	for column, name := range e.inputNames {
		if !slices.ContainsFunc(train, func(row int32) bool { return !math.IsNaN(e.inputs[int(row)*e.width+column]) }) {
			return usage.Errorf("%s: column %q has no value in any training row; leave it out with drop", e.name, name)
		}
	}
	e.note("%s: filled %d of %d input cells with the training rows' mean (%s)", e.name, total, len(e.inputs), table.Tally(e.inputNames, counts))
	return nil
}

// fillWithMeans replaces each NaN by its column's mean over the training rows, and returns the means.
func fillWithMeans(matrix []float64, width int, train []int32) []float64 {
	// A running mean keeps a constant column exactly constant.
	means, counts := make([]float64, width), make([]float64, width)
	for _, row := range train {
		for column, value := range rowOf(matrix, int(row), width) {
			if !math.IsNaN(value) {
				counts[column]++
				means[column] += (value - means[column]) / counts[column]
			}
		}
	}
	for i, value := range matrix {
		if math.IsNaN(value) {
			matrix[i] = means[i%width]
		}
	}
	return means
}
