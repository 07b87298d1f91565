package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine/journal"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/internal/finite"
)

// Outcome is how a short run ended.
type Outcome struct {
	// Progress is that of the last process.
	journal.Progress
	// First are the weights at the start, and Last those to evaluate at the end.
	First, Last, Buffers []float32
	// Exit is what went wrong when the last process was asked to exit.
	Exit error
}

// Train takes config's steps. At each step in
// breaks it saves the trial, and resumes it in a new process. Its error is one of
// [plugin.Start] or [plugin.Session.Run], or says that training broke down.
func Train(ctx context.Context, optimizer *plugin.Optimizer, config plugin.Config, breaks ...int) (*Outcome, error) {
	outcome, saved := new(Outcome), new(bytes.Buffer)
	for _, end := range slices.Concat(breaks, []int{config.Steps}) {
		session, err := plugin.Start(ctx, optimizer, config)
		if err != nil {
			return nil, err
		}
		err = outcome.advance(ctx, session, saved, end, end < config.Steps)
		if outcome.Exit = session.Close(); err != nil {
			return nil, err
		}
	}
	return outcome, nil
}

func (o *Outcome) advance(ctx context.Context, session *plugin.Session, saved *bytes.Buffer, end int, save bool) (err error) {
	m := session.Machine()
	if saved.Len() == 0 {
		o.First = slices.Clone(m.Params())
	} else if err := session.Restore(saved); err != nil {
		return err
	}
	if o.Progress, err = session.Run(ctx, end-m.Step()); err != nil {
		return err
	}
	o.Last, o.Buffers = slices.Clone(m.Evaluated()), slices.Clone(m.Buffers())
	for _, weight := range o.Last {
		if !finite.Is(float64(weight)) {
			return fmt.Errorf("a weight is %v after %d steps", weight, m.Step())
		}
	}
	if o.Diverged {
		return fmt.Errorf("training diverged after %d steps", m.Step())
	}
	if !save {
		return nil
	}
	saved.Reset()
	return session.Save(saved)
}

func (o *Outcome) sameBits(other *Outcome) bool {
	same := func(a, b float32) bool { return math.Float32bits(a) == math.Float32bits(b) }
	return slices.EqualFunc(o.Last, other.Last, same) && slices.EqualFunc(o.Buffers, other.Buffers, same)
}

// A step on an example takes microseconds, so a minute's silence is a hang.
const patience = time.Minute

// trial is a run on an example, at the optimizer's default settings unless it names others.
type trial struct {
	Example
	settings map[string]string
	steps    int
	breaks   []int
	init     func(params, buffers []float32) error
}

// run trains, on whole batches if the optimizer does not apply to smaller ones.
func (t trial) run(ctx context.Context, optimizer subject) (*Outcome, error) {
	problem, err := t.Problem()
	if err != nil {
		return nil, err
	}
	config := plugin.Config{Problem: problem, Engine: optimizer.open, Settings: t.settings, Seed: 1, Steps: t.steps, Init: t.init, Patience: patience}
	outcome, err := Train(ctx, optimizer.Optimizer, config, t.breaks...)
	if _, refused := errors.AsType[*plugin.NotApplicable](err); refused && t.Batch < t.Rows {
		t.Batch = t.Rows
		return t.run(ctx, optimizer)
	}
	return outcome, err
}

// Loss returns the mean loss over the training set of a problem without batch-norm.
func Loss(open engine.Opener, problem *task.Problem, params []float32) (loss float64, err error) {
	opened, err := open(engine.Config{Problem: problem})
	if err != nil {
		return 0, err
	}
	defer func() { _ = opened.Close() }()
	defer engine.Catch(&err)
	var batches []engine.Examples
	for first, rows := 0, opened.EvaluationRows(); first < problem.Train.Len(); first += rows {
		batches = append(batches, engine.Examples{First: first, Count: min(rows, problem.Train.Len()-first)})
	}
	loss, _ = opened.At(engine.Weights{Params: params}).Score("train", batches...)
	return loss, nil
}
