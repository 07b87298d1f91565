package task

import (
	"cmp"
	"context"
	"slices"

	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/internal/usage"
)

// Datasets are the examples of a module whose engine reads them on demand, in batches of any structure and shape.
type Datasets struct {
	Load string
	data.OnDemand
}

// OnDemand reports whether the engine reads the examples. Outputs then have no shape that the host knows.
func (p *Problem) OnDemand() bool { return p.Module != nil && p.Module.Datasets != nil }

// LossName is the task's loss as its file gives it.
func (t *Task) LossName() string { return cmp.Or(t.LossFunction, t.Loss.String()) }

func (t *Task) checkLoss() error {
	switch {
	case t.LossFunction == "":
		return nil
	case t.Build == "" || t.Data.Function == "":
		return usage.Errorf(`a loss function needs torch = "FILE.py:build" in [model], and torch = "FILE.py:load" in [data]`)
	case !functionName.MatchString(t.LossFunction):
		return usage.Errorf(`loss names a Python file and a function, as in "mine.py:loss"; found %s`, usage.Quote(t.LossFunction))
	}
	return nil
}

func (t *Task) onDemandExamples(given data.Tensors) (*data.Examples, *Module, error) {
	if t.Build == "" {
		return nil, nil, usage.Errorf(`%s returns Datasets, which need torch = "FILE.py:build" in [model]; layers take tensors`, t.Data.Function)
	}
	datasets := &Datasets{t.Data.Function, *given.OnDemand}
	datasets.Workers = valueOr(t.Workers, datasets.Workers)
	examples, err := data.FromTensors(t.Data, given)
	return examples, &Module{Build: t.Build, Args: t.Args, Datasets: datasets, LossFunction: t.LossFunction, Loss: t.Loss.String()}, err
}

// surveyWithData also takes the data's files into the module's, since only a sample of the data is hashed.
func surveyWithData(ctx context.Context, module *Module, python Python) error {
	err := python.Survey(ctx, module)
	if module.Datasets != nil {
		module.Files = slices.Compact(slices.Sorted(slices.Values(append(module.Files, module.Datasets.Files...))))
	}
	return err
}

// outline is what decides a result besides the files' content. Workers read on one thread each, and the engine on all of the trial's.
func (m *Module) outline() []any {
	return []any{functionOf(m.LossFunction), functionOf(m.Datasets.Load), m.Datasets.Version, m.Datasets.Workers == 0}
}
