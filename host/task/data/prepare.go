package data

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

// Splits is the data of a task, ready for training.
type Splits struct {
	Train            *Set
	Validation, Test *Set // nil if there is none

	// Checksum covers the rows as a model sees them, so it outlasts a file's being saved in another form.
	Checksum string

	Preprocessing *Preprocessing
}

// Prepare splits, scales and encodes the examples for a model with the given number of outputs.
// It uses the examples up. The same rows are held out in every trial.
func (e *Examples) Prepare(outputs int) (*Splits, error) {
	if e.text != nil {
		return e.prepareText(outputs)
	}
	train, validation, test, err := e.split()
	if err != nil {
		return nil, err
	}
	if e.onDemand {
		return e.prepareOnDemand(train, validation, test), nil
	}
	stored := &storage{inputWidth: e.width}
	if err := e.storeTargets(stored, outputs, train); err != nil {
		return nil, err
	}
	e.storeInputs(stored, train)
	return &Splits{
		Train: stored.subset(train), Validation: stored.subset(validation), Test: stored.subset(test),
		Checksum: e.digest(stored, train, validation, test), Preprocessing: e.described(),
	}, nil
}

func (s *storage) subset(members []int32) *Set {
	if len(members) == 0 {
		return nil
	}
	return &Set{storage: s, members: members}
}

// split draws the test rows first, so that they stay the same when the validation share changes.
func (e *Examples) split() (train, validation, test []int32, err error) {
	all, pool := allRows(e.rows), e.pool()
	train, validation, test = all[:pool], all[pool:e.rows-e.testRows], all[e.rows-e.testRows:]

	forValidation, forTest := e.recipe.Validation.count(pool), e.recipe.Test.count(pool)
	if forValidation >= pool-forTest {
		return nil, nil, nil, usage.Errorf("%s has %d rows; validation (%d) and test (%d) leave none to train on",
			e.name, pool, forValidation, forTest)
	}
	shuffle(train, generator(0, forSplit, 0, 0))
	if forTest > 0 {
		test, train = train[:forTest], train[forTest:]
	}
	if forValidation > 0 {
		validation, train = train[:forValidation], train[forValidation:]
	}
	for _, members := range [][]int32{train, validation, test} {
		slices.Sort(members)
	}
	return train, validation, test, nil
}

func (h Holdout) count(rows int) int {
	if h.Fraction > 0 {
		return max(1, int(math.Round(h.Fraction*float64(rows))))
	}
	return h.Rows
}

func (e *Examples) storeInputs(stored *storage, train []int32) {
	input := e.Input()
	if e.pixels != nil {
		stored.images = newImages(e.pixels, e.shape)
		if e.recipe.Standardize {
			stored.images.standardize(train)
		}
		e.preprocessing.Pixels = stored.images.scaling
		if len(input) == 3 {
			stored.images.interleave()
		}
		return
	}
	if e.recipe.Standardize {
		e.preprocessing.Inputs = standardizeColumns(e.inputs, e.width, train)
	}
	stored.inputs = converted[float32](e.inputs)
	if len(input) == 3 {
		channelsLast(stored.inputs, input[0], input[1]*input[2])
	}
}

func (e *Examples) storeTargets(stored *storage, outputs int, train []int32) error {
	stored.targetWidth = outputs
	switch {
	case e.labels != nil && !e.recipe.Reconstruct:
		return e.storeLabels(stored, outputs)
	case e.Outputs() == 0:
		stored.targets = make([]float32, e.rows*outputs)
	case e.Outputs() != outputs:
		return usage.Errorf("the model has %d outputs, but a row of %s has %d to predict; end it with linear:out=%[3]d",
			outputs, e.name, e.Outputs())
	case e.recipe.Reconstruct:
		return e.checkProbabilities(e.inputs)
	default:
		if e.recipe.Standardize && e.recipe.Targets == Numbers {
			e.preprocessing.Targets = standardizeColumns(e.targets, e.targetWidth, train)
		}
		stored.targets = converted[float32](e.targets)
	}
	return e.checkProbabilities(e.targets)
}

// checkProbabilities holds for every source. A reader of files refuses sooner, and can name the line.
func (e *Examples) checkProbabilities(targets []float64) error {
	if e.recipe.Targets != Probabilities {
		return nil
	}
	if i := slices.IndexFunc(targets, func(y float64) bool { return y < 0 || y > 1 }); i >= 0 {
		return usage.Errorf("%s: bce takes targets from 0 to 1, found %.3g", e.name, targets[i])
	}
	return nil
}

func (e *Examples) storeLabels(stored *storage, outputs int) error {
	binaryChoice := e.recipe.Targets != ClassIndex && outputs == 1 && e.classes == 2
	if e.classes > outputs && !binaryChoice {
		if top := e.topLabel; top != nil {
			return usage.Errorf("%s: class %s needs %d outputs, as classes count from 0, but the model has %d; "+
				"widen its last layer, or list the labels in classes = […]", top.Place, top.Text, e.classes, outputs)
		}
		return usage.Errorf("%s has %d classes, but the model has %d outputs; end it with linear:out=%[2]d",
			e.name, e.classes, outputs)
	}
	if e.recipe.Targets == ClassIndex || binaryChoice {
		stored.targets, stored.targetWidth = converted[float32](e.labels), len(e.labels)/e.rows
		return nil
	}
	if e.rows*outputs > table.MaxValues {
		return usage.Errorf("%s: one-hot targets of %d rows and %d classes pass the limit of %d values; use cross_entropy",
			e.name, e.rows, outputs, table.MaxValues)
	}
	stored.targets, stored.oneHot = make([]float32, e.rows*outputs), true
	for row, label := range e.labels {
		stored.targets[row*outputs+int(label)] = 1
	}
	return nil
}

// standardizeColumns gives each column mean 0 and variance 1 over the training rows.
func standardizeColumns(matrix []float64, width int, train []int32) *Scaling {
	// Summing distances from the first row keeps a constant column's spread at exactly zero.
	first := slices.Clone(rowOf(matrix, int(train[0]), width))
	mean, spread := make([]float64, width), make([]float64, width)
	for _, row := range train {
		for column, value := range rowOf(matrix, int(row), width) {
			mean[column] += value - first[column]
		}
	}
	for column := range mean {
		mean[column] = first[column] + mean[column]/float64(len(train))
	}
	for _, row := range train {
		for column, value := range rowOf(matrix, int(row), width) {
			spread[column] += (value - mean[column]) * (value - mean[column])
		}
	}
	for column := range spread {
		spread[column] = math.Sqrt(spread[column] / float64(len(train)))
	}
	for row := range slices.Chunk(matrix, width) {
		for column, value := range row {
			row[column] = standardized(value, mean[column], spread[column])
		}
	}
	return &Scaling{Mean: mean, Scale: spread}
}

func standardized(value, mean, spread float64) float64 {
	if spread == 0 {
		return 0
	}
	return (value - mean) / spread
}

func converted[To, From float32 | float64 | int32](values []From) []To {
	result := make([]To, len(values))
	for i, value := range values {
		result[i] = To(value)
	}
	return result
}

func (e *Examples) digest(stored *storage, splits ...[]int32) string {
	hash := sha256.New()
	fmt.Fprintln(hash, Version, e.checksum, e.Input(), stored.targetWidth, len(stored.inputs), len(stored.targets))
	write := func(value any) { _ = binary.Write(hash, binary.LittleEndian, value) } // a hash takes all it is given
	for _, values := range [][]float32{stored.inputs, stored.targets} {
		for chunk := range slices.Chunk(values, 1<<14) { // binary.Write copies all that it is given
			write(chunk)
		}
	}
	if stored.images != nil {
		write(stored.images.levels)
	}
	if stored.oneHot { // results then have an accuracy, which those of the same rows as numbers lack
		write(true)
	}
	for _, members := range splits {
		write(int64(len(members)))
		write(members)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
