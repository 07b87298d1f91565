package data

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/internal/usage"
)

// Recipe says where a task's examples come from and how they are prepared. Its fields follow the
// keys of a task file's [data] table.
type Recipe struct {
	Dataset          string // a built-in set, or else
	Train            string // the path of a CSV or NumPy file, or else
	Function         string // FILE.py:NAME, which gives Tensors, or else
	Text             string // the path of a text
	Context          int    // the tokens in one example of a text
	Validation, Test Holdout

	Target, Drop []string
	Classes      []string // the labels, in the order of the model's outputs
	Categorical  []string // inputs to encode one-hot
	Missing      table.Missing
	Dialect      table.Dialect

	Standardize, Shuffle, Augment bool
	Reconstruct                   bool // each row is its own target

	Input   []int // [n] or [channels, height, width]; nil takes the rows flat
	Targets Targets
}

// Holdout is a split kept from training. At most one field is set; the zero value holds nothing out.
type Holdout struct {
	Fraction float64 // of the training data's rows
	Rows     int     // in a text, bytes
	File     string
}

// Targets is what a loss compares the model's outputs with.
type Targets int

// The kinds of target. Class labels become one-hot rows for Numbers and Probabilities.
const (
	Numbers       Targets = iota // any value for each output
	ClassIndex                   // one index for each row
	Probabilities                // a value from 0 to 1 for each output
)

// Check finds the faults that show without reading any data.
func (r Recipe) Check() error {
	sources := slices.DeleteFunc([]string{r.Dataset, r.Train, r.Function, r.Text}, func(name string) bool { return name == "" })
	switch set, unknown := findAmong(builtIn, r.Dataset); {
	case len(sources) != 1:
		return usage.Errorf(`[data] needs either train = "FILE.csv" or dataset = "NAME", or else text = "FILE.txt" or torch = "FILE.py:load"`)
	case r.Dataset != "" && unknown != nil:
		return unknown
	case r.Validation.Fraction+r.Test.Fraction >= 1:
		return usage.Errorf("validation and test leave no rows to train on; their fractions must sum to less than 1")
	case r.Dataset != "" && (r.Validation.File != "" || r.Test.File != ""):
		return usage.Errorf("with dataset = %q, validation and test are a fraction or a number of rows, not a file", r.Dataset)
	case r.Context != 0 && !r.IsText():
		return usage.Errorf(`context is for a text: text = "FILE.txt" or dataset = "tinyshakespeare"`)
	case r.Augment && set.pictures == nil:
		return usage.Errorf("augment works on the built-in image sets only")
	case r.Function != "":
		return r.checkFunction()
	case r.IsText():
		return r.checkText()
	}
	return cmp.Or(r.checkTargets(), r.Dialect.Check(), r.checkDataset())
}

func (r Recipe) namesColumns() bool {
	return len(r.Target)+len(r.Drop)+len(r.Classes)+len(r.Categorical) > 0
}

const tableKeys = "target, drop, classes, categorical, missing, separator, decimal, header and header_line"

func (r Recipe) hasTableKeys() bool {
	return r.namesColumns() || r.Missing != table.Refuse || r.Dialect != table.Dialect{}
}

func (r Recipe) checkTargets() error {
	switch {
	case r.Reconstruct && (len(r.Target) > 0 || len(r.Classes) > 0 || r.Targets == ClassIndex):
		return usage.Errorf("reconstruct makes the inputs the targets; it takes mse or bce, and no target or classes")
	case r.Reconstruct && r.Targets == Probabilities && r.Standardize:
		return usage.Errorf("reconstruct under bce needs inputs from 0 to 1; set standardize = false")
	case r.Reconstruct && len(r.Input) == 3 && r.Input[0] > 1:
		return usage.Errorf("reconstruct needs a flat input or one channel; found input = %v", r.Input)
	case r.Train != "" && !r.Reconstruct && len(r.Target) == 0:
		return usage.Errorf(`[data] needs target = ["COLUMN"], the columns to predict`)
	case len(r.Target) > 1 && (r.Targets == ClassIndex || len(r.Classes) > 0):
		return usage.Errorf("class labels are in one column, but target names %d", len(r.Target))
	}
	return nil
}

// IsText reports whether the examples are windows of a text, in which each token predicts the next.
func (r Recipe) IsText() bool { return r.Text != "" || r.dataset().text != nil }

// Describe says what the data is, such as "mnist" or "the text input.txt".
func (r Recipe) Describe() string {
	switch {
	case r.Dataset != "":
		return r.Dataset
	case r.Text != "":
		return "the text " + r.Text
	case r.Function != "":
		return "the data of " + r.Function
	}
	return fmt.Sprintf("the %s file %s", table.FormatOf(r.Train), r.Train)
}

func (r Recipe) checkDataset() error {
	switch set := r.dataset(); {
	case r.Dataset != "" && set.table == nil && r.namesColumns():
		return usage.Errorf("dataset %q has no named columns; leave out target, drop, classes and categorical", r.Dataset)
	case set.pictures != nil && r.Test != Holdout{}:
		return usage.Errorf("dataset %q comes with its own test set; leave out test", r.Dataset)
	case set.generate != nil && r.Targets == ClassIndex:
		return usage.Errorf("dataset %q has no class labels; use the loss mse", r.Dataset)
	}
	return nil
}

// Outputs gives the number of model outputs that the data calls for, if that is known without reading it.
func (r Recipe) Outputs() (count int, known bool) {
	switch set := r.dataset(); {
	case set.text != nil:
		return set.text.vocabulary, true
	case set.pictures == nil:
		return 0, false
	case r.Reconstruct:
		return product(set.pictures.shape), true
	default:
		return set.pictures.classes, true
	}
}

func product(shape []int) int {
	size := 1
	for _, side := range shape {
		size *= side
	}
	return size
}

// PictureShape is that of a built-in set's images, or nil.
func (r Recipe) PictureShape() []int {
	if set := r.dataset(); set.pictures != nil {
		return set.pictures.shape
	}
	return nil
}

// HasValidation reports whether the recipe gives a validation set. One with a function may.
func (r Recipe) HasValidation() bool {
	return r.Validation != Holdout{} || r.isSplitText() || r.Function != ""
}

// HasTest reports whether the recipe gives a test set. One with a function may.
func (r Recipe) HasTest() bool {
	return r.Test != Holdout{} || r.dataset().pictures != nil || r.isSplitText() || r.Function != ""
}
