// Package watch measures a trial's gradients, updates and sharpness, as docs/watch.md defines them.
//
// It only copies weights out of the trial's engine, and computes on a second one. So nothing that it does can reach
// the training: not through the count of memory, the kernels that an engine has chosen, or the state of a user's module.
package watch

import (
	"context"
	"errors"
	"math"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine"
	"github.com/optzoo/optzoo/host/machine/sharedmem"
	"github.com/optzoo/optzoo/host/store"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/sdk/proto"
)

// Watcher follows one trial. Its methods are called between grants, with the trial's machine.
type Watcher struct {
	Open    engine.Opener
	Problem *task.Problem
	Threads int
	// MemoryLimit is the trial's share in bytes, of which the watcher has what training leaves. Zero means no limit.
	MemoryLimit int64

	// These are made at the first Record. lacks says why the model has no Gauss-Newton products, if it has none.
	region *sharedmem.Region
	model  *instrument
	lacks  string

	before, now moment
}

// moment is a copy of the weights that training has reached after some steps.
type moment struct {
	engine.Weights
	steps int
}

func (s *moment) copyFrom(m *machine.Machine) {
	s.Params, s.Buffers = append(s.Params[:0], m.Trained()...), append(s.Buffers[:0], m.Buffers()...)
	s.steps = m.Step()
	m.Engine.Wait() // tells of a failure to load them
}

// BeforeStep remembers the weights, for a Record that comes one step later.
func (w *Watcher) BeforeStep(m *machine.Machine) { w.before.copyFrom(m) }

// Record adds the machine's current step to the curves, and returns what a report should say of them.
// After an error, which leaves the trial unharmed, the watcher can only be closed.
func (w *Watcher) Record(ctx context.Context, m *machine.Machine, curves *store.Watch) (warning string, err error) {
	w.now.copyFrom(m) // a failure here is the trial's own, and so is not caught
	defer engine.Catch(&err)
	if w.model == nil {
		if err := w.open(m); err != nil {
			return "", err
		}
	}
	defer context.AfterFunc(ctx, w.model.Interrupt)()

	var before, gradient []float32
	if w.before.Params != nil && w.before.steps == w.now.steps-1 {
		before, gradient = w.before.Params, w.model.gradient(w.before.Weights, batchOf(m, w.before.steps))
	}
	recordParts(curves, w.model.Layout(), w.now.steps, before, w.now.Params, gradient)

	if w.lacks != "" {
		return "its sharpness is not measured, because " + w.lacks, nil
	}
	sharpness := w.model.sharpness(ctx, w.now.Weights, batchOf(m, 0))
	if math.IsNaN(sharpness) {
		return "at some evaluations the search for its sharpness did not converge, so those are left out", ctx.Err()
	}
	add(&curves.Parts[0], store.Sharpness, w.now.steps, sharpness)
	return "", nil
}

func batchOf(m *machine.Machine, step int) batch {
	return batch{m.BatchAt(step, 0), m.Describe().Rows(step, 0)}
}

func (w *Watcher) open(m *machine.Machine) (err error) {
	limit := sharedmem.Capacity()
	if w.MemoryLimit > 0 {
		shared, private := m.Engine.Used()
		limit = min(limit, w.MemoryLimit-shared-private)
	}
	if w.region, err = sharedmem.New(limit); err != nil {
		return err
	}
	// In 16 bits the products would be too rough for an eigenvalue, and small gradients would be lost.
	opened, err := w.Open(engine.Config{
		Problem: w.Problem.InFloat32(), Seed: m.Seed, Threads: w.Threads, Arena: w.region.Floats(), Beside: m.Engine,
	})
	if err != nil {
		return err
	}
	w.model = &instrument{Engine: opened}
	w.model.setUp()
	if w.lacks = opened.Lacks(proto.Need_NEED_GAUSS_NEWTON); w.lacks == "" {
		opened.Expect(proto.Need_NEED_GAUSS_NEWTON)
	}
	return nil
}

// Close frees the watcher's engine and memory.
func (w *Watcher) Close() (err error) {
	if w.model != nil {
		err = w.model.Close()
	}
	if w.region != nil {
		err = errors.Join(err, w.region.Close())
	}
	return err
}
