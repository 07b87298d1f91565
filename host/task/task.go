// Package task turns a task file into a problem: a model, a loss and data.
package task

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/host/task/recipe"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// Task is a checked task file. It holds no data.
type Task struct {
	Name, Summary string
	Origin        string // what Find takes to read it again: a built-in name or an absolute path

	Batch        int
	Steps        int // of an ordinary run
	FullSteps    int // of a run at full length
	EvalRows     int // about the most rows of a split, or tokens of a text, that are scored; 0 for all
	Precision    model.Precision
	Loss         model.Loss // under a LossFunction, the likelihood of its outputs
	LossFunction string     // FILE.py:NAME, which runs the module on a batch
	Layers       []string
	Build        string          // FILE.py:NAME, which makes a PyTorch module, in place of Layers
	Args         json.RawMessage // its keyword arguments, or nil
	Roles        model.Roles     // of that module's blocks, in place of those that are found
	Perturb      float64         // the standard deviation of the noise that is added to the first weights
	Data         data.Recipe
	// Workers, unless nil, counts the processes that read Datasets.
	Workers *int
	// Recipe is for every optimizer that trains the task.
	Recipe recipe.Recipe

	file    string   // for messages
	chain   []string // the task file and those that it extends, without built-in ones
	shipped map[string]map[string]string
}

// Shipped gives the task's settings for an optimizer, in a map that the caller may change.
func (t *Task) Shipped(optimizer string) map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, t.shipped[optimizer])
	return settings
}

// ShippedNames lists the optimizers that the task has settings for.
func (t *Task) ShippedNames() []string { return slices.Sorted(maps.Keys(t.shipped)) }

// HasValidation reports whether the task's problem will have a validation set. One whose data is a function's may.
func (t *Task) HasValidation() bool { return t.Data.HasValidation() }

// HasTest reports whether the task's problem will have a test set. One whose data is a function's may.
func (t *Task) HasTest() bool { return t.Data.HasTest() }

// Files lists the user's files that the task names or is written in.
func (t *Task) Files() []string {
	files := append(slices.Clone(t.chain), t.Data.Train, t.Data.Text, t.Data.Validation.File, t.Data.Test.File)
	for _, function := range []string{t.Build, t.Data.Function, t.LossFunction} {
		files = append(files, function[:max(0, strings.LastIndex(function, ":"))])
	}
	return slices.DeleteFunc(files, func(path string) bool { return path == "" })
}

// Overrides makes a variant of a task. Fields left zero change nothing.
type Overrides struct {
	Name, Precision string
	Batch           int
	Layers          []string
	Perturb         *float64 `json:",omitempty"` // a pointer, as 0 turns a task's noise off
}

// With returns a checked copy of the task, changed by the overrides.
func (t *Task) With(overrides Overrides) (*Task, error) {
	variant := *t
	variant.Name = cmp.Or(overrides.Name, t.Name)
	variant.Batch = cmp.Or(overrides.Batch, t.Batch)
	variant.Perturb = valueOr(overrides.Perturb, t.Perturb)
	if len(overrides.Layers) > 0 {
		variant.Layers, variant.Build, variant.Roles, variant.Args = slices.Clone(overrides.Layers), "", nil, nil
	}
	var err error
	if overrides.Precision != "" {
		variant.Precision, err = model.ParsePrecision(overrides.Precision)
	}
	if err == nil {
		err = variant.check()
	}
	if err != nil {
		return nil, usage.Errorf("task %s: %w", variant.Name, err)
	}
	variant.Summary = changes{
		model: !slices.Equal(variant.Layers, t.Layers), batch: variant.Batch != t.Batch, precision: variant.Precision != t.Precision,
	}.summary(t.Name, t.Summary)
	return &variant, nil
}

// The limits on a task's numbers.
const (
	MaxBatch   = 1 << 24
	MaxSteps   = 1_000_000_000
	MaxWorkers = 256
	MaxPerturb = 1000 // keeps the first weights within float16
)

// check finds the faults that show without the data.
func (t *Task) check() error {
	input := t.Data.Input
	switch {
	case t.Batch < 1 || t.Batch > MaxBatch:
		return usage.Errorf("batch must be from 1 to %d; found %d", MaxBatch, t.Batch)
	case t.Steps < 1 || t.Steps > MaxSteps:
		return usage.Errorf("steps must be from 1 to %d; found %d", MaxSteps, t.Steps)
	case t.FullSteps < 1 || t.FullSteps > MaxSteps:
		return usage.Errorf("full_steps must be from 1 to %d; found %d", MaxSteps, t.FullSteps)
	case t.EvalRows < 0:
		return usage.Errorf("eval_rows is a number of rows, or 0 for all; found %d", t.EvalRows)
	case math.IsNaN(t.Perturb) || t.Perturb < 0 || t.Perturb > MaxPerturb:
		return usage.Errorf("perturb is a standard deviation from 0 to %d; found %v", MaxPerturb, t.Perturb)
	case len(t.Layers) == 0 && t.Build == "":
		return usage.Errorf(`[model] needs layers, such as layers = ["linear:out=100", "relu", "linear:out=1"], or torch = "FILE.py:build"`)
	case len(t.Layers) > 0 && t.Build != "":
		return usage.Errorf("[model] has both layers and torch; keep one")
	case len(t.Roles) > 0 && t.Build == "":
		return usage.Errorf("roles in [model] is for a PyTorch module; those of layers are known")
	case t.Args != nil && t.Build == "":
		return usage.Errorf(`args in [model] is for the function of torch = "FILE.py:build"`)
	case t.LossFunction != "" && (t.Build == "" || t.Data.Function == ""):
		return usage.Errorf(`a loss function needs torch = "FILE.py:build" in [model], and torch = "FILE.py:load" in [data]`)
	case t.Workers != nil && t.Data.Function == "":
		return usage.Errorf(`workers in [data] is for the Datasets of torch = "FILE.py:load"`)
	case valueOr(t.Workers, 0) < 0 || valueOr(t.Workers, 0) > MaxWorkers:
		return usage.Errorf("workers must be from 0 to %d; found %d", MaxWorkers, *t.Workers)
	case input != nil && !isInputShape(input):
		return usage.Errorf("input is [features] or [channels, height, width], with 1 to %d values in all; found %v",
			model.MaxWidth, input)
	}
	if err := cmp.Or(
		checkFunction("torch in [model]", t.Build, "build"),
		checkFunction("torch in [data]", t.Data.Function, "load"),
		checkFunction("loss", t.LossFunction, "loss"),
		t.Data.Check(),
	); err != nil {
		return err
	}
	_, _, err := t.Model()
	return err
}

func isInputShape(shape []int) bool {
	return (len(shape) == 1 || len(shape) == 3) && slices.Min(shape) >= 1 && model.Product(shape...) <= model.MaxWidth
}

// Model plans the task's model without its data. That can't be done, and known is false, if the
// file leaves the model's input or its number of outputs to the data, or names a PyTorch module.
func (t *Task) Model() (network *model.Network, known bool, err error) {
	if t.Build != "" {
		return nil, false, nil
	}
	outputs, counted := t.Data.Outputs()
	layers, usesOutputs := t.layersFor(outputs)
	if isText := t.Data.IsText(); !counted && (isText || usesOutputs) || !isText && t.Data.Input == nil {
		return nil, false, nil
	}
	network, err = t.plan(t.Data.Input, outputs, layers)
	return network, true, err
}

// plan makes the model for data of that input and so many outputs, which in a text are its vocabulary.
func (t *Task) plan(input []int, outputs int, layers []string) (*model.Network, error) {
	if t.Data.IsText() {
		return model.NewText(t.Data.Context, outputs, layers, t.Precision)
	}
	return model.New(input, layers, t.Precision)
}

// layersFor puts the number of outputs that the data calls for in place of out=auto.
func (t *Task) layersFor(outputs int) (layers []string, changed bool) {
	layers = slices.Clone(t.Layers)
	for i, text := range layers {
		// A layer that doesn't parse is left for package model to report.
		if layer, err := spec.Parse(text); err == nil && layer.Settings["out"] == "auto" {
			layers[i], changed = layer.With(map[string]string{"out": strconv.Itoa(outputs)}).String(), true
		}
	}
	return layers, changed
}
