package torch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/data/table"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/usage"
)

// Load implements engine.Provider. A worker calls the task's functions.
func (p *Provider) Load(ctx context.Context, t *task.Task, source data.Source) (*task.Problem, error) {
	return t.LoadWith(ctx, source, p)
}

// Tensors implements task.Python.
func (p *Provider) Tensors(ctx context.Context, function string, loss model.Loss, onDemand bool) (data.Tensors, error) {
	var found struct {
		data.Tensors
		Sizes [2]int
	}
	err := p.call(ctx, function, func(l *Link) {
		l.Send("load_tensors", function, loss.String(), table.MaxValues, onDemand)
		l.Ask(&found)
		found.Inputs, found.Targets = make([]float32, found.Sizes[0]), make([]float32, found.Sizes[1])
		l.Receive(Bytes(found.Inputs))
		l.Receive(Bytes(found.Targets))
	})
	return found.Tensors, err
}

// Survey implements task.Python.
func (p *Provider) Survey(ctx context.Context, module *task.Module) error {
	return p.call(ctx, module.Build, func(l *Link) {
		l.Send("survey", l.attachModule(module))
		l.Ask(&module.Findings)
	})
}

func (p *Provider) call(ctx context.Context, function string, ask func(*Link)) error {
	s, err := p.acquire("")
	if err != nil {
		return err
	}
	defer s.release()
	defer context.AfterFunc(ctx, s.KillAll)()
	ask(s.Link)
	return cmp.Or(ctx.Err(), naming(function, s.err))
}

// naming says which function a user's mistake is in.
func naming(function string, err error) error {
	if _, named := errors.AsType[namedMistake](err); usage.Is(err) && !named {
		return fmt.Errorf("%s: %w", function, err)
	}
	return err
}

// moduleOrder has a worker build a module. Its sample follows.
type moduleOrder struct {
	*task.Module
	Sample int
	Forms  json.RawMessage
}

// attachModule queues the sample, and returns the argument of the command that takes it.
func (l *Link) attachModule(module *task.Module) *moduleOrder {
	l.Attach(Bytes(module.Sample))
	return &moduleOrder{Module: module, Sample: len(module.Sample), Forms: module.Forms}
}
