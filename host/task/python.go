package task

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/checksum"
	"github.com/optzoo/optzoo/internal/usage"
)

// Python calls the functions that a task file names, each as FILE.py:NAME. An error in one is a usage error.
type Python interface {
	// Tensors calls a function that loads data. Datasets are left to be read on demand, and so are tensors if that is asked.
	Tensors(ctx context.Context, function string, loss model.Loss, onDemand bool) (data.Tensors, error)
	// Survey builds a module, tries it on its sample, and fills in what it finds.
	Survey(ctx context.Context, module *Module) error
}

// Module is a user's own PyTorch model.
type Module struct {
	Build string
	Args  json.RawMessage
	// Datasets, unless nil, takes the place of all that describes the examples below. So does a LossFunction, of which Loss is the likelihood.
	Datasets     *Datasets
	LossFunction string
	// Shape is that of one example's inputs, and Type their name in PyTorch.
	Shape []int
	Type  string
	// Interleaved says that the data has its channels last. The module gets them first.
	Interleaved bool
	// Context is the number of classes to predict in a sequence, or 0.
	Context int
	// TargetShape is that of one example's targets under Loss. It is nil where they are columns, which any shape may give.
	TargetShape []int
	Loss        string
	// Sample holds the inputs of SampleRows examples.
	Sample []float32 `json:"-"`

	Findings `json:"-"`
	// Code holds the checksums of the Files.
	Code checksum.Set `json:"-"`
}

// SampleRows is how many examples a survey needs.
const SampleRows = 3

// Findings is what a survey tells of a module.
type Findings struct {
	Layout *model.Layout
	// NoStages says why the module is no chain of stages. It is empty if it is one.
	NoStages string
	// Scores names the numbers that scoring gives on Datasets, "loss" among them.
	Scores []string
	// Files are the function's own, and those that it imports from its folder.
	Files []string
	// Forms is how the worker has laid out each parameter. It is given back for each trial, whose weights may take other paths.
	Forms json.RawMessage
	// Behaviour hashes the first weights under seed 0, and the outputs and gradient on the sample.
	// Repeats says that a second build gave the same, and Sketch then stands for the weights and outputs.
	Behaviour string
	Repeats   bool
	Sketch    data.Sketch
}

// moduleIdentity is a module's part of a fingerprint.
type moduleIdentity struct {
	outline   any // is the same on every machine
	behaviour string
}

var functionName = regexp.MustCompile(`(?s)^.*[^/\\]\.py:[\pL_][\pL\pN_]*$`)

func checkFunction(key, function, example string) error {
	if function != "" && !functionName.MatchString(function) {
		return usage.Errorf(`%s names a Python file and a function, as in "mine.py:%s"; found %s`, key, example, usage.Quote(function))
	}
	return nil
}

// functionOf returns the NAME of FILE.py:NAME.
func functionOf(function string) string { return function[strings.LastIndex(function, ":")+1:] }

// NeedsPython reports whether the task names a function.
func (t *Task) NeedsPython() bool { return t.Build != "" || t.Data.Function != "" }

// examples reads the data. Where the task has a module, it also says what that is to be given.
func (t *Task) examples(ctx context.Context, source data.Source, python Python) (*data.Examples, *Module, error) {
	recipe, module := t.Data, &Module{Build: t.Build, Args: t.Args, Type: "float32", Loss: t.Loss.String()}
	var examples *data.Examples
	var err error
	if recipe.Function == "" {
		if recipe.Input == nil && t.Build != "" && !recipe.Reconstruct {
			recipe.Input = recipe.PictureShape()
		}
		examples, err = data.Open(ctx, source, recipe)
	} else {
		var given data.Tensors
		if given, err = python.Tensors(ctx, recipe.Function, t.Loss, t.LossFunction != ""); err != nil {
			return nil, nil, err
		}
		if given.OnDemand != nil {
			return t.onDemandExamples(given)
		}
		if t.Workers != nil {
			return nil, nil, usage.Errorf("%s returns tensors, which need no processes to read them; leave out workers", recipe.Function)
		}
		if recipe.Input == nil && t.Build == "" && len(given.Shape) == 3 {
			recipe.Input = given.Shape
		}
		module.Shape, module.Type = given.Shape, given.Type
		examples, err = data.FromTensors(recipe, given)
	}
	if err != nil || t.Build == "" {
		return examples, nil, err
	}

	if recipe.Input != nil || recipe.Function == "" {
		module.Shape = examples.Input()
	}
	if recipe.IsText() {
		module.Type = "int64"
	}
	module.TargetShape = examples.TargetShape()
	module.Interleaved, module.Context, module.Sample = len(recipe.Input) == 3, examples.Context(), examples.First(SampleRows)
	return examples, module, nil
}

func (t *Task) moduleProblem(ctx context.Context, examples *data.Examples, module *Module, python Python) (*Problem, error) {
	if err := python.Survey(ctx, module); err != nil {
		return nil, err
	}
	if module.Datasets != nil { // only a sample of that data is hashed, so its files count as the module's
		module.Files = slices.Compact(slices.Sorted(slices.Values(append(module.Files, module.Datasets.Files...))))
	}
	var err error
	if module.Code, err = checksum.Files(module.Files); err != nil {
		return nil, err
	}
	if module.Layout, err = module.Layout.WithRoles(t.Roles); err != nil {
		return nil, err
	}
	outputs, wanted := module.Layout.Outputs/module.Layout.Positions(), examples.Outputs()
	binaryChoice := t.Loss != model.CrossEntropy && outputs == 1 && wanted == 2 // if those are labels, which Prepare knows
	if outputs < wanted && !binaryChoice {
		return nil, usage.Errorf("the module of %s gives %d outputs for a prediction, and the data calls for %d", t.Build, outputs, wanted)
	}
	laidOut, _ := json.Marshal(module.Layout) // it came as JSON
	outline := []any{module.Code.Hash(), ":" + functionOf(t.Build), module.Shape, module.Type, string(laidOut)}
	if module.Args != nil {
		outline = append(outline, string(module.Args))
	}
	if sets := module.Datasets; sets != nil { // workers read on one thread each, and the engine on all of the trial's
		outline = append(outline, []any{functionOf(module.LossFunction), functionOf(sets.Load), sets.Version, sets.Workers == 0})
	}
	problem, err := t.prepare(examples, reading{}, outputs, moduleIdentity{outline, module.Behaviour})
	if err != nil {
		return nil, err
	}
	problem.Module = module
	if !module.Repeats {
		problem.Notes = append(problem.Notes, t.Build+" gives other weights or outputs each time under one seed, so its results are never reused; "+
			"draw from the global generators of PyTorch, NumPy or Python")
	}
	return problem, nil
}
