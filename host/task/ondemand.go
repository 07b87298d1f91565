package task

import (
	"cmp"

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

func (t *Task) onDemandExamples(given data.Tensors) (*data.Examples, *Module, error) {
	if t.Build == "" {
		return nil, nil, usage.Errorf(`%s returns Datasets, which need torch = "FILE.py:build" in [model]; layers take tensors`, t.Data.Function)
	}
	datasets := &Datasets{t.Data.Function, *given.OnDemand}
	datasets.Workers = valueOr(t.Workers, datasets.Workers)
	examples, err := data.FromTensors(t.Data, given)
	return examples, &Module{Build: t.Build, Args: t.Args, Datasets: datasets, LossFunction: t.LossFunction, Loss: t.Loss.String()}, err
}
