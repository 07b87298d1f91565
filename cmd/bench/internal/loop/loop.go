// Package loop runs an optimizer for optzoo.torch.Optimizer, in a user's own training loop.
// The user's process has started this one, and is its PyTorch engine's worker.
package loop

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/torch"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// Version is raised when the Python package and bench can no longer talk as they did.
const Version = 3

// order says what to train. A saved state of so many bytes follows it.
type order struct {
	Optimizer, Loss    string
	Steps, Rows, Saved int
	Seed               uint64
	task.Findings
}

// request is one call of the user's: "step", "save" or "evaluate".
type request struct {
	Do   string
	Rows int
}

// Serve answers the user's process until that ends, or ends this one.
func Serve(ctx context.Context, link *torch.Link, version int, catalog *plugin.Catalog) (err error) {
	if version != Version {
		return usage.Errorf("the Python package speaks version %d of the training loop, and this bench version %d; install both from one release",
			version, Version)
	}
	var o order
	link.Send("order")
	link.Ask(&o)
	saved := make([]byte, o.Saved)
	if link.Receive(saved); link.Err() != nil {
		return link.Err()
	}
	wanted, err := spec.Parse(o.Optimizer)
	if err != nil {
		return err
	}
	optimizer, err := catalog.Find(ctx, wanted.Name)
	if err != nil {
		return err
	}
	session, err := o.start(ctx, optimizer, plugin.Config{Engine: link.Open, Settings: wanted.Settings})
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()
	link.Send("identify", optimizer.Numerics)
	if len(saved) > 0 {
		if err := session.Restore(bytes.NewReader(saved)); err != nil {
			return usage.Errorf("the state does not fit this optimizer and model: %w", err)
		}
	}
	if err := answer(ctx, link, session); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (o order) start(ctx context.Context, optimizer *plugin.Optimizer, config plugin.Config) (*plugin.Session, error) {
	loss, err := model.ParseLoss(o.Loss)
	if err != nil {
		return nil, err
	}
	config.Seed, config.Steps = o.Seed, o.Steps
	// The user makes the batches, so the host's are only counted.
	config.Problem = &task.Problem{
		Task: &task.Task{Batch: o.Rows, Loss: loss}, Loss: loss,
		Module: &task.Module{Findings: o.Findings}, Train: data.NewSet(nil, nil, o.Rows),
	}
	session, err := plugin.Start(ctx, optimizer, config)
	if unfit, ok := errors.AsType[*plugin.NotApplicable](err); ok {
		return nil, usage.Errorf("%s does not apply to this model: it %s", optimizer.Name, unfit.Reason)
	}
	return session, withOutput(err)
}

func answer(ctx context.Context, link *torch.Link, session *plugin.Session) (err error) {
	defer engine.Catch(&err)
	m := session.Machine()
	for err == nil {
		var r request
		link.Send("next", m.Progress().Warnings, m.Averages())
		if link.Ask(&r); link.Err() != nil {
			return link.Err()
		}
		// The user may have changed the weights, and a plugin may have them mapped.
		m.Engine.Begin()
		link.Send("adopt")
		m.Engine.End()
		m.Engine.Wait()

		var result bytes.Buffer
		switch r.Do {
		case "step":
			session.ReviseRows(r.Rows)
			_, err = session.Run(ctx, 1)
		case "save":
			err = session.Save(&result)
		case "evaluate":
			result.Write(torch.Bytes(m.Evaluated()))
		}
		link.Send("deliver", result.Len())
		link.Attach(result.Bytes())
	}
	return withOutput(err)
}

// withOutput adds what a plugin printed before it crashed.
func withOutput(err error) error {
	if crash, ok := errors.AsType[*plugin.Crash](err); ok && crash.Stderr != "" {
		return fmt.Errorf("%w\n%s", err, crash.Stderr)
	}
	return err
}
