package data

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/internal/usage"
)

// Tensors is what a user's function has loaded: the training rows, then those for validation, then those for the test.
type Tensors struct {
	Inputs, Targets                []float32
	Rows, ValidationRows, TestRows int
	// Shape is that of one example's inputs, and Type their name in PyTorch, such as "float32" or "int64".
	Shape []int
	Type  string
	// TargetShape is that of one example's targets.
	TargetShape []int
	Sketch      Sketch
	// OnDemand, unless nil, stands for the values, their shapes and their type.
	OnDemand *OnDemand
}

// FromTensors makes examples for a recipe that names a function. Under ClassIndex, each target is one, or −100.
// It uses the tensors up.
func FromTensors(recipe Recipe, given Tensors) (*Examples, error) {
	switch {
	case given.ValidationRows > 0 && recipe.Validation != Holdout{}:
		return nil, usage.Errorf("%s gives a validation set of its own; leave out validation", recipe.Function)
	case given.TestRows > 0 && recipe.Test != Holdout{}:
		return nil, usage.Errorf("%s gives a test set of its own; leave out test", recipe.Function)
	case given.OnDemand != nil:
		return onDemand(recipe, given)
	}
	var notes []string
	if recipe.Targets == ClassIndex {
		var err error
		if given, notes, err = given.withLabels(recipe.Function); err != nil {
			return nil, err
		}
	}
	e := &Examples{
		recipe: recipe, name: recipe.Function, notes: notes, width: product(given.Shape), inputs: converted[float64](given.Inputs),
		rows: given.Rows, validationRows: given.ValidationRows, testRows: given.TestRows, targetShape: given.TargetShape, sketch: given.Sketch,
	}
	if recipe.Standardize && given.Type != "float32" {
		return nil, usage.Errorf("the inputs of %s are %s, and only floats are standardized; leave out standardize", e.name, given.Type)
	}
	if recipe.Targets == ClassIndex {
		e.labels, e.classes = converted[int32](given.Targets), int(slices.Max(given.Targets))+1
	} else {
		e.targets, e.targetWidth = converted[float64](given.Targets), len(given.Targets)/given.Rows
	}
	if e.classes > maxClasses {
		return nil, usage.Errorf("%s: a class is a whole number from 0 to %d, found %d", e.name, maxClasses-1, e.classes-1)
	}
	if err := cmp.Or(e.checkInput(), checkImageShape(recipe.Input, e.name, given.Shape)); err != nil {
		return nil, err
	}
	return e, e.checkHeldOutRows()
}

// Computed describes examples that a function gave: all that is the same on every machine, and a sketch of their values.
// The outline of any others is empty.
func (e *Examples) Computed() (outline string, values Sketch) {
	r := e.recipe
	if r.Function == "" {
		return "", nil
	}
	return fmt.Sprint(Version, e.rows, e.validationRows, e.testRows, e.Input(), e.Outputs(), r.Validation, r.Test, r.Standardize), e.sketch
}

func (r Recipe) checkFunction() error {
	switch {
	case r.Validation.File != "" || r.Test.File != "":
		return usage.Errorf("with torch = …, validation and test are a fraction or a number of rows, or come from the function")
	case r.hasTableKeys():
		return usage.Errorf("a function's tensors have no columns; leave out " + tableKeys)
	case r.Reconstruct:
		return usage.Errorf("a function gives its own targets; leave out reconstruct, and have it return (x, x)")
	}
	return nil
}

// Context is the number of classes to predict in an example that is a sequence, and otherwise 0.
func (e *Examples) Context() int {
	switch {
	case e.text != nil:
		return e.width
	case len(e.labels) > e.rows:
		return len(e.labels) / e.rows
	}
	return 0
}

// First gives the inputs of the first examples, in PyTorch's order and not standardized. It goes round if there are too few.
func (e *Examples) First(rows int) []float32 {
	first := make([]float32, rows*e.width)
	for i := range first {
		switch {
		case e.text != nil:
			first[i] = float32(e.text.tokens[i%e.rows])
		case e.pixels != nil:
			first[i] = float32(e.pixels[i%len(e.pixels)]) / 255
		default:
			first[i] = float32(e.inputs[i%len(e.inputs)])
		}
	}
	return first
}
