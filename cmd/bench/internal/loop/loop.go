// Package loop runs an optimizer for optzoo.torch.Optimizer, in a user's own training loop.
// The user's process has started this one, and is its PyTorch engine's worker.
package loop

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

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
const Version = 4

// identity is what the user's process needs to know of an optimizer before its first step.
type identity struct {
	Numerics string
	// Rate is the learning rate, or 1 if it has none.
	Rate     float64
	HasNeeds bool
}

// order says what to train. A saved state of so many bytes follows it. Steps is 0 if the user has not said.
type order struct {
	Optimizer, Loss    string
	Steps, Rows, Saved int
	Seed               uint64
	Roles              map[string]string
	// HasLossFunction says that the user's own function runs the module. Loss is then its likelihood, or empty.
	HasLossFunction bool
	task.Findings
}

// request is one call of the user's: "step", "save" or "evaluate".
type request struct {
	Do         string
	Rows       int
	RateFactor float64
}

// Serve answers the user's process until that ends, or ends this one.
func Serve(ctx context.Context, link *torch.Link, version int, catalog *plugin.Catalog) (err error) {
	if version != Version {
		return usage.Errorf("the Python package speaks version %d of the training loop, and this bench version %d; install both from one release",
			version, Version)
	}
	var text string
	link.Send("spec")
	if link.Ask(&text); link.Err() != nil {
		return link.Err()
	}
	optimizer, found, err := identify(ctx, catalog, text)
	if err != nil {
		return err
	}
	var o order
	link.Send("order", found)
	link.Ask(&o)
	saved := make([]byte, o.Saved)
	if link.Receive(saved); link.Err() != nil {
		return link.Err()
	}
	session, err := o.start(ctx, optimizer, link)
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()
	if len(saved) > 0 {
		if err := session.Restore(bytes.NewReader(saved)); err != nil {
			return usage.Errorf("the state does not fit this optimizer and model: %w", err)
		}
	}
	if err := o.answer(ctx, link, session); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func identify(ctx context.Context, catalog *plugin.Catalog, text string) (*plugin.Optimizer, identity, error) {
	wanted, err := spec.Parse(text)
	if err != nil {
		return nil, identity{}, err
	}
	optimizer, err := catalog.Find(ctx, wanted.Name)
	if err != nil {
		return nil, identity{}, err
	}
	settings, err := optimizer.Resolve(wanted.Settings)
	var rate float64
	for _, h := range optimizer.Hyperparameters {
		if h.Role == plugin.Rate {
			rate, _ = strconv.ParseFloat(settings[h.Name], 64) // Resolve has checked it
		}
	}
	return optimizer, identity{optimizer.Numerics, cmp.Or(rate, 1), optimizer.HasNeeds()}, err
}

func (o order) start(ctx context.Context, optimizer *plugin.Optimizer, link *torch.Link) (*plugin.Session, error) {
	wanted, err := spec.Parse(o.Optimizer)
	if err != nil {
		return nil, err
	}
	loss := model.NoLikelihood
	if o.Loss != "" {
		if loss, err = model.ParseLoss(o.Loss); err != nil {
			return nil, err
		}
	}
	roles, err := model.ParseRoles(o.Roles)
	if err == nil {
		o.Layout, err = o.Layout.WithRoles(roles)
	}
	if err != nil {
		return nil, usage.Errorf("%w", err)
	}
	config := plugin.Config{Engine: link.Open, Settings: wanted.Settings, Seed: o.Seed, Steps: cmp.Or(o.Steps, math.MaxInt32)}
	module := &task.Module{Findings: o.Findings, Loss: o.Loss}
	if o.HasLossFunction {
		module.Datasets = new(task.Datasets)
	}
	// The user makes the batches, so the host's are only counted.
	config.Problem = &task.Problem{
		Task: &task.Task{Batch: o.Rows, Loss: loss}, Loss: loss,
		Module: module, Train: data.NewSet(nil, nil, o.Rows),
	}
	session, err := plugin.Start(ctx, optimizer, config)
	if unfit, ok := errors.AsType[*plugin.NotApplicable](err); ok {
		return nil, usage.Errorf("%s does not apply to this model: it %s", optimizer.Name, unfit.Reason)
	}
	return session, withOutput(err)
}

func (o order) answer(ctx context.Context, link *torch.Link, session *plugin.Session) (err error) {
	defer engine.Catch(&err)
	m := session.Machine()
	for err == nil {
		// The user may change the weights, and a plugin may have them mapped: they go back now, and are fetched anew.
		m.Engine.Begin()
		m.Engine.End()
		var r request
		link.Send("next", m.Progress().Warnings, m.Averages(), m.Engine.Top())
		if link.Ask(&r); link.Err() != nil {
			return link.Err()
		}
		m.Engine.Wait()

		var result bytes.Buffer
		switch r.Do {
		case "step":
			err = o.step(ctx, session, r)
			continue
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

func (o order) step(ctx context.Context, session *plugin.Session, r request) error {
	session.ReviseRows(r.Rows)
	session.ScaleRates(r.RateFactor)
	switch _, err := session.Run(ctx, 1); {
	case err != nil:
		return err
	case r.RateFactor != 1 && !session.FollowsRateFactor():
		return usage.Errorf("the lr in param_groups has changed, and %s can't follow that: "+
			"its plugin must take the learning rate from the rule package of this release's SDK", o.Optimizer)
	case o.Steps == 0 && !session.IgnoresTotal():
		return usage.Errorf("%s needs the number of steps in the run: give it to Optimizer, as in steps=10000", o.Optimizer)
	}
	return nil
}

// withOutput adds what a plugin printed before it crashed.
func withOutput(err error) error {
	if crash, ok := errors.AsType[*plugin.Crash](err); ok && crash.Stderr != "" {
		return fmt.Errorf("%w\n%s", err, crash.Stderr)
	}
	return err
}
