package speed

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/suite"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/trial"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// shortestGrant is long enough for a plugin to run ahead of the host, as it does in training.
const shortestGrant = 50 * time.Millisecond

// step times real steps through a real plugin, on random data of a task's shape.
type step struct {
	task      *task.Task
	engine    engine.Provider
	optimizer *plugin.Optimizer
	settings  map[string]string
}

func parseStep(ctx context.Context, text, precision string, catalog *plugin.Catalog, choose engine.Chooser) (Case, error) {
	taskName, specText, complete := strings.Cut(text, ":")
	if !complete {
		return nil, usage.Errorf("%q: write step:TASK:OPTIMIZER, as in step:mnist-mlp:sgdm", "step:"+text)
	}
	var s step
	var err error
	if s.task, err = task.Find(taskName); err != nil {
		return nil, err
	}
	if s.task, err = s.task.With(task.Overrides{Precision: precision, Layers: withoutTransformerDropout(s.task.Layers)}); err != nil {
		return nil, err
	}
	if s.optimizer, s.settings, err = trial.Untuned(ctx, specText, s.task, catalog); err != nil {
		return nil, err
	}
	s.engine, err = choose(ctx, s.task)
	return s.measure, err
}

// withoutTransformerDropout gives the layers as the peers time them.
func withoutTransformerDropout(layers []string) []string {
	layers = slices.Clone(layers)
	for i, text := range layers {
		if layer, err := spec.Parse(text); err == nil && layer.Name == "transformer" {
			delete(layer.Settings, "dropout")
			layers[i] = layer.String()
		}
	}
	return layers
}

// problem has random data, unless the task names a function, whose shapes only its own data tells.
func (s step) problem(ctx context.Context) (*task.Problem, error) {
	if s.task.NeedsPython() {
		return s.engine.Load(ctx, s.task, data.Source{Offline: true})
	}
	return s.task.Synthetic()
}

func (s step) measure(ctx context.Context, threads int, budget time.Duration) (float64, error) {
	problem, err := s.problem(ctx)
	if err != nil {
		return 0, err
	}
	session, err := plugin.Start(ctx, s.optimizer, plugin.Config{
		Problem: problem, Threads: threads, Engine: s.engine.Open, Settings: s.settings, Seed: 1, Steps: suite.MaxSteps,
	})
	if err != nil {
		return 0, err
	}
	defer func() { _ = session.Close() }()

	steps := s.optimizer.RefreshCycle(s.settings)
	perStep := func() (float64, error) {
		progress, err := session.Run(ctx, steps)
		if err == nil && progress.Diverged {
			err = errors.New("training diverged on the random data; add a lower learning rate to the case, as in :lr=1e-4")
		}
		return progress.Elapsed.Seconds() / float64(steps), err
	}
	// The first grants warm up, and grow until one is long enough.
	for grant := 1; ; grant++ {
		seconds, err := perStep()
		if err != nil {
			return 0, err
		}
		if seconds*float64(steps) < shortestGrant.Seconds() {
			steps *= 2
		} else if grant*steps >= warmUps || seconds >= longEnough.Seconds() {
			return median(ctx, budget, perStep)
		}
	}
}
