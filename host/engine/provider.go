package engine

import (
	"context"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
)

// Provider is one kind of engine, ready to give each trial an [Engine] of its own. Trials may share it.
type Provider interface {
	Describe() Description
	// Load reads a task's data, and calls any Python functions that the task names.
	Load(ctx context.Context, t *task.Task, source data.Source) (*task.Problem, error)
	// Open returns an engine with nothing allocated.
	Open(config Config) (Engine, error)
	// Close frees what the provider holds, once its engines have been closed.
	Close()
}

// Opener is a provider's Open, for callers that need no more of it.
type Opener func(config Config) (Engine, error)

// Config describes one trial.
type Config struct {
	Problem *task.Problem
	Seed    uint64
	// Threads counts the CPU's threads to compute on. Zero means one.
	Threads int
	// Arena is the memory for tensors, which is shared with the plugin. Its size also limits the trial's memory as a whole.
	Arena []float32
	// Beside, unless nil, is an engine of the same provider that takes turns with this one. The two share a device, and nothing else.
	Beside Engine
}

// Choice names a provider and its device. As JSON, it tells another machine to start the same.
type Choice struct {
	Name   string `json:"name"`
	Device string `json:"device"`
	TF32   bool   `json:"tf32,omitempty"`
}

// Starter starts the provider that a choice names.
type Starter func(ctx context.Context, choice Choice) (Provider, error)

// Chooser returns the provider for a task's trials. The caller does not close it.
type Chooser func(ctx context.Context, t *task.Task) (Provider, error)

// Description is what results record of a provider.
type Description struct {
	Choice
	// Key is its part of a trial's key, such as "torch 2.10.0 on cuda, numerics 2". The native engine's is empty.
	Key string
	// GPU names the kind that trials run on, if any.
	GPU string
}
