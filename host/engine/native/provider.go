package native

import (
	"context"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
)

// Name is the engine's, in an engine.Choice.
const Name = "native"

// Provider is an engine.Provider that has nothing to start or to share.
type Provider struct{}

// Describe implements engine.Provider.
func (Provider) Describe() engine.Description {
	return engine.Description{Choice: engine.Choice{Name: Name, Device: "cpu"}}
}

// Load implements engine.Provider. It refuses a task that names a Python function.
func (Provider) Load(ctx context.Context, t *task.Task, source data.Source) (*task.Problem, error) {
	return t.Load(ctx, source)
}

// Open implements engine.Provider. It never fails.
func (Provider) Open(config engine.Config) (engine.Engine, error) { return newCPU(config), nil }

// Close implements engine.Provider.
func (Provider) Close() {}
