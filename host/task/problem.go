package task

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// Problem is a task with its model and data. It never changes, and trials may share it.
type Problem struct {
	Task             *Task
	Model            *model.Network // nil where the task has a Module
	Module           *Module
	Loss             model.Loss
	Train            *data.Set
	Validation, Test *data.Set // nil if the task has none

	// Fingerprint hashes all in the task and its data that determines a result, bar the number of
	// steps. Names, paths, shipped settings and the way a file is written are not in it.
	Fingerprint string
	// Likeness is nil unless the task names a Python function.
	Likeness *Likeness

	// Notes tells what reading the data did that the user should know of, such as dropping rows.
	Notes []string

	read     reading
	identity any // of the model
	// scoredOn, unless nil, has the splits that are scored in place of the problem's own.
	scoredOn *Problem
}

// Layout is that of the model or the module.
func (p *Problem) Layout() *model.Layout {
	if p.Module != nil {
		return p.Module.Layout
	}
	return &p.Model.Layout
}

// Scored returns the split "train", "validation" or "test", or nil if the problem has none such.
func (p *Problem) Scored(split string) *data.Set {
	p = cmp.Or(p.scoredOn, p)
	switch split {
	case "train":
		return p.Train
	case "validation":
		return p.Validation
	case "test":
		return p.Test
	}
	return nil
}

// Labeled counts the predictions that have a label, in count examples of a set from first on.
func (p *Problem) Labeled(set *data.Set, first, count int) int {
	all := count * p.Layout().Positions()
	if p.Loss != model.CrossEntropy {
		return all
	}
	return all - set.Unlabeled(first, count)
}

// HasAccuracy reports whether the scored targets are classes with an output each.
func (p *Problem) HasAccuracy() bool {
	if p.OnDemand() {
		return slices.Contains(p.Module.Scores, "accuracy")
	}
	return p.Loss == model.CrossEntropy || p.Scored("train").OneHot()
}

// Load reads the task's data, and fetches a built-in set that source lacks. It prints the
// problem's notes to the source's Progress.
func (t *Task) Load(ctx context.Context, source data.Source) (*Problem, error) {
	return t.LoadWith(ctx, source, nil)
}

// LoadWith is Load for a task that may need Python.
func (t *Task) LoadWith(ctx context.Context, source data.Source, python Python) (*Problem, error) {
	if python == nil && t.NeedsPython() {
		return nil, t.named(usage.Errorf("it names a Python function, and so needs the PyTorch engine"))
	}
	var problem *Problem
	examples, module, err := t.examples(ctx, source, python)
	switch {
	case err != nil:
	case module != nil:
		problem, err = t.moduleProblem(ctx, examples, module, python)
	default:
		problem, err = t.problem(examples)
	}
	if err != nil {
		return nil, t.named(err)
	}
	problem.Likeness = problem.likeness(examples)
	debug.FreeOSMemory() // the files that were read would count against the memory that trials get
	if source.Progress != nil {
		for _, note := range problem.Notes {
			fmt.Fprintf(source.Progress, "note: %s\n", note)
		}
	}
	return problem, nil
}

// Synthetic gives the task's model random data of the right shape. Only a task that leaves that
// shape to its data reads any, and none is fetched.
func (t *Task) Synthetic() (*Problem, error) {
	recipe := t.Data
	network, known, err := t.Model()
	if err != nil {
		return nil, t.named(err)
	}
	if !known {
		loaded, err := t.Load(context.Background(), data.Source{Offline: true})
		if err != nil {
			return nil, err
		}
		if recipe.IsText() { // its vocabulary shapes the model's input too
			return loaded, nil
		}
		network = loaded.Model
	}
	if recipe.Input == nil && !recipe.IsText() {
		recipe.Input = []int{network.Inputs}
	}
	examples, err := data.Synthetic(recipe, network.Outputs, t.Batch)
	if err != nil {
		return nil, t.named(err)
	}
	problem, err := t.problem(examples)
	return problem, t.named(err)
}

func (t *Task) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t.file, err)
}

func (t *Task) problem(examples *data.Examples) (*Problem, error) {
	read := reading{input: examples.Input(), outputs: examples.Outputs()}
	if _, read.countChecked = t.layersFor(read.outputs); read.countChecked {
		if err := examples.CheckClassCount(); err != nil {
			return nil, err
		}
	}
	if examples.Context() > 0 && !t.Data.IsText() {
		return nil, usage.Errorf("%s gives %d classes for each example, and layers predict one; give [model] torch", t.Data.Function, examples.Context())
	}
	network, layers, err := t.modelFor(read)
	if err != nil {
		return nil, err
	}
	problem, err := t.prepare(examples, read, network.Outputs/network.Positions(), layers)
	if err == nil {
		problem.Model = network
	}
	return problem, err
}

// reading is what a problem keeps of its examples, so that another can be made over the same sets.
type reading struct {
	input         []int
	outputs       int
	countChecked  bool
	checksum      string
	preprocessing *data.Preprocessing
}

// modelFor plans the model, and writes its layers so that equal ones are equal text.
func (t *Task) modelFor(read reading) (*model.Network, []string, error) {
	layers, _ := t.layersFor(read.outputs)
	network, err := t.plan(read.input, read.outputs, slices.Clone(layers))
	if err != nil {
		return nil, nil, err
	}
	for i, text := range layers {
		layer, _ := spec.Parse(text) // the model was made from it
		layers[i] = layer.String()
	}
	return network, layers, nil
}

// prepare makes all of a problem but its model, which has so many outputs for a prediction, and is known by identity.
func (t *Task) prepare(examples *data.Examples, read reading, outputs int, identity any) (*Problem, error) {
	splits, err := examples.Prepare(outputs)
	if err != nil {
		return nil, err
	}
	read.checksum, read.preprocessing = splits.Checksum, splits.Preprocessing
	return &Problem{
		Task: t, Loss: t.Loss,
		Train: splits.Train, Validation: splits.Validation, Test: splits.Test,
		Fingerprint: t.fingerprint(read, identity), Notes: examples.Notes(), read: read, identity: identity,
	}, nil
}

// Beside returns what Load would, over the sets of another problem. It is nil unless those are the same.
func (t *Task) Beside(other *Problem) *Problem {
	_, counts := t.layersFor(other.read.outputs)
	if t.NeedsPython() || other.Task.NeedsPython() || !reflect.DeepEqual(t.Data, other.Task.Data) || counts && !other.read.countChecked {
		return nil
	}
	network, layers, err := t.modelFor(other.read)
	if err != nil || network.Outputs != other.Model.Outputs {
		return nil
	}
	problem := *other
	problem.Task, problem.Model, problem.Loss, problem.identity = t, network, t.Loss, layers
	problem.Fingerprint = t.fingerprint(other.read, layers)
	return &problem
}

// FingerprintAt is the Fingerprint that the problem would have in another precision.
func (p *Problem) FingerprintAt(precision model.Precision) string {
	variant := *p.Task
	variant.Precision = precision
	return variant.fingerprint(p.read, p.identity)
}

// InFloat32 returns the same model and batches, with nothing rounded to 16 bits.
func (p *Problem) InFloat32() *Problem {
	problem, variant := *p, *p.Task
	variant.Precision = model.Float32
	problem.Task, problem.Fingerprint = &variant, p.FingerprintAt(model.Float32)
	if p.Model != nil {
		network := *p.Model
		network.Precision, problem.Model = model.Float32, &network
	}
	return &problem
}

func (t *Task) fingerprint(read reading, identity any) string {
	determinants := []any{read.checksum, identity, t.Loss, t.Precision, t.order()}
	if t.Perturb > 0 { // so that results of a task without it keep their keys
		determinants = append(determinants, "perturb", t.Perturb)
	}
	if t.EvalRows > 0 {
		determinants = append(determinants, "eval_rows", t.EvalRows)
	}
	return fingerprint(determinants...)
}

func fingerprint(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:])
}

func (t *Task) order() data.Order {
	return data.Order{Rows: t.Batch, Shuffle: t.Data.Shuffle, Augment: t.Data.Augment}
}

// Init gives a trial its first weights and running statistics: the model's own, with the task's
// perturbation added to the weights. A module's own must be there already.
func (p *Problem) Init(seed uint64, params, buffers []float32) {
	if p.Model != nil {
		p.Model.Init(seed, params, buffers)
	}
	weights := params[:p.Layout().Size]
	if p.Task.Perturb > 0 {
		noise := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, "perturb", seed))))
		for i := range weights {
			weights[i] += float32(p.Task.Perturb * noise.NormFloat64())
		}
	}
	p.Task.Precision.RoundEach(weights)
}

// Batches gives the training batches of one trial.
func (p *Problem) Batches(seed uint64) *data.Batches {
	return p.Train.Batches(p.Task.order(), seed)
}

// WithRows returns the same model and loss over at least one row of the caller's, which are
// taken in order and as they are. It has no validation or test set.
func (p *Problem) WithRows(inputs, targets []float32, batch int) *Problem {
	variant := *p.Task
	variant.Batch = batch
	variant.Data = data.Recipe{Input: p.Task.Data.Input, Targets: p.Task.Data.Targets}
	return &Problem{
		Task: &variant, Model: p.Model, Module: p.Module, Loss: p.Loss,
		Train:       data.NewSet(inputs, targets, len(inputs)/p.Layout().Inputs),
		Fingerprint: fingerprint(p.Fingerprint, inputs, targets, batch),
	}
}

// TrainedOn is WithRows for a problem that is still scored on p's splits.
func (p *Problem) TrainedOn(inputs, targets []float32, batch int) *Problem {
	variant := p.WithRows(inputs, targets, batch)
	variant.scoredOn = p
	return variant
}
