package torch

import (
	"cmp"
	"context"
	"regexp"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/usage"
)

// The names of the engines.
const (
	Native  = "native"
	PyTorch = "torch"
)

// Choice is what a user has said of engines. It starts one pool, for the first task that needs it.
// A nil one leaves each task to itself, and has no Python for those that name a function.
type Choice struct {
	// Engine is one of the names, or empty to leave it to the device and the task.
	Engine string
	Options
	pool *Pool
}

var deviceName = regexp.MustCompile(`^(cpu|cuda(:(0|[1-9]\d{0,3}))?)?$`)

// Check refuses what no machine could do. Its error is a usage error.
func (c *Choice) Check() error {
	switch onGPU := c.Device != "" && c.Device != "cpu"; {
	case c.Engine != "" && c.Engine != Native && c.Engine != PyTorch:
		return usage.Unknown("engine", c.Engine, []string{Native, PyTorch})
	case !deviceName.MatchString(c.Device):
		return usage.Unknown("device", c.Device, []string{"cpu", "cuda", "cuda:N"})
	case onGPU && c.Engine == Native:
		return usage.Errorf("the native engine runs only on the CPU; --device %s needs --engine torch", c.Device)
	case c.TF32 && !onGPU:
		return usage.Errorf("--tf32 is for a GPU; add --device cuda")
	}
	return nil
}

// NamesTorch reports whether every task runs on PyTorch.
func (c *Choice) NamesTorch() bool {
	return c != nil && (c.Engine == PyTorch || cmp.Or(c.Device, "cpu") != "cpu")
}

// For returns the pool that a task's trials run on, which is nil for the native engine. The task may be nil.
func (c *Choice) For(ctx context.Context, t *task.Task) (pool *Pool, err error) {
	needed := t != nil && t.NeedsPython()
	switch {
	case c == nil:
		return nil, nil
	case needed && c.Engine == Native:
		return nil, usage.Errorf("task %s names a Python function, which the native engine can't run; leave out --engine", t.Name)
	case !needed && !c.NamesTorch():
		return nil, nil
	case c.pool == nil:
		c.Device = cmp.Or(c.Device, "cpu")
		c.pool, err = Start(ctx, c.Options)
	}
	return c.pool, err
}

// Close ends the pool, if one was started.
func (c *Choice) Close() { c.pool.Close() }
