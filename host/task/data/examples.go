package data

import (
	"context"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

// Examples is data as it was read. The rows of validation and test files follow the training rows.
type Examples struct {
	recipe Recipe
	name   string // for messages

	rows, validationRows, testRows int

	width    int
	inputs   []float64
	pixels   []byte // in place of inputs, channel-first
	shape    []int  // of one picture in pixels
	checksum string // of the files that the pixels came from
	sketch   Sketch // of what a function gave

	text *text // in place of inputs and targets
	// onDemand says that there are no values. The checksum is then the function's digest.
	onDemand bool

	// A table's input columns, as they were before any was one-hot encoded.
	inputNames []string
	categories [][]table.Label

	targetWidth int   // 0 where there are labels instead, or where every target is zero
	targetShape []int // where the targets were given as one array
	targets     []float64
	labels      []int32
	classes     int
	topLabel    *table.Label // where labels are numbers in a file, the largest

	preprocessing Preprocessing // filled in by each step that changes the values
	notes         []string
}

// pool counts the rows of the training data, before the recipe holds any of them out.
func (e *Examples) pool() int { return e.rows - e.validationRows - e.testRows }

func (e *Examples) note(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

// Notes tells what reading did that the user should know of, such as dropping rows.
func (e *Examples) Notes() []string { return e.notes }

// Open reads the examples of a checked recipe, and fetches a built-in set that source lacks.
func Open(ctx context.Context, source Source, recipe Recipe) (*Examples, error) {
	examples, err := read(ctx, source, recipe)
	if err != nil {
		return nil, err
	}
	examples.recipe = recipe
	if examples.text != nil {
		return examples, nil
	}
	if err := examples.encode(); err != nil {
		return nil, err
	}
	if err := examples.checkInput(); err != nil || recipe.Dataset != "" {
		return examples, err
	}
	return examples, examples.checkHeldOutRows()
}

func read(ctx context.Context, source Source, recipe Recipe) (*Examples, error) {
	switch {
	case recipe.Text != "":
		return readTexts(recipe)
	case recipe.Dataset == "":
		return readFiles(recipe)
	}
	return recipe.dataset().open(ctx, source, recipe)
}

func (e *Examples) checkInput() error {
	input := e.recipe.Input
	switch {
	case input != nil && product(input) != e.width:
		return usage.Errorf("input = %v holds %d values, but a row of %s has %d inputs; fix input, target or drop",
			input, product(input), e.name, e.width)
	case len(input) == 3 && e.shape != nil && !slices.Equal(input, e.shape):
		return usage.Errorf("input = %v, but the images of %s are %v (channels, height, width)", input, e.name, e.shape)
	}
	return nil
}

// Input is the shape of the model's input.
func (e *Examples) Input() []int {
	if e.recipe.Input != nil {
		return e.recipe.Input
	}
	return []int{e.width}
}

// TargetShape is that of one example's targets. It is nil where they are only so many columns.
func (e *Examples) TargetShape() []int {
	switch {
	case e.text != nil:
		return []int{e.width}
	case e.recipe.Reconstruct:
		return e.Input()
	case e.recipe.Targets == ClassIndex && e.targetShape == nil:
		return []int{}
	case e.recipe.Targets != ClassIndex && e.labels != nil:
		return nil
	}
	return e.targetShape
}

// Outputs is the number of model outputs that the examples call for.
func (e *Examples) Outputs() int {
	switch {
	case e.text != nil:
		return len(e.text.alphabet)
	case e.recipe.Reconstruct:
		return e.width
	case e.labels != nil:
		return e.classes
	default:
		return e.targetWidth
	}
}
