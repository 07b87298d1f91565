package torch

import (
	"slices"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/internal/splitmix"
	"github.com/optzoo/optzoo/sdk/proto"
)

// prefetch is how many batches each of a worker's loading processes reads ahead, as in loader.py.
const prefetch = 2

// onDemand is what the host keeps of a trial whose worker reads the examples.
type onDemand struct {
	// The batches of the steps from nextStep to just before ordered are being read.
	nextStep, ordered int
	// held are outputs, and gradients in them. Their shapes vary, so the worker holds them outside its arena.
	held []tensor
}

var errHeld = &engine.Unmet{Reason: "computes with the model's outputs, or keeps them, which only a task with fixed shapes allows"}

// orderOf names a batch to the worker: the seed of its augmentation, and its rows.
func orderOf(seed uint64, choices []data.Choice) [2]any {
	rows := make([]int32, len(choices))
	for i, choice := range choices {
		rows[i] = choice.Row
	}
	return [2]any{seed, rows}
}

func (e *remote) order(step, index int) [2]any {
	seed := splitmix.At(splitmix.At(e.Seed, step), index)
	return orderOf(seed, e.batcher.Choose(nil, step, index))
}

// load has the worker take a batch. Only the steps' own are known in advance, and so read ahead.
func (e *remote) load(b engine.Batch, onClock bool) {
	if b.Index > 0 || !onClock {
		e.send("other_batch", b.Index, e.order(b.Step, b.Index), onClock)
		return
	}
	afresh := b.Step != e.nextStep
	if afresh {
		e.ordered = b.Step
	}
	var orders [][2]any
	for ; e.ordered <= b.Step+prefetch*e.Problem.Module.Datasets.Workers; e.ordered++ {
		orders = append(orders, e.order(e.ordered, 0))
	}
	e.nextStep = b.Step + 1
	e.send("next_batch", orders, afresh)
}

// lacksOnDemand says why a loss function can't give the oracles of a need.
func (e *remote) lacksOnDemand(need proto.Need) string {
	switch {
	case need == proto.Need_NEED_STAGES:
		return "a module that has a loss function or Datasets runs as a whole"
	case e.Problem.Module.Loss == "":
		return `the task has no likelihood; give it one, and have the loss return "output" and "target"`
	}
	return ""
}

// wroteOutput is wrote for a tensor in the shape of the model's outputs.
func (e *remote) wroteOutput(t tensor) {
	switch {
	case !e.Problem.OnDemand():
		e.wrote(t)
	case t.Rows > 0 && !slices.Contains(e.held, t):
		e.held = append(e.held, t)
	}
}

func (e *remote) touchesHeld(tensors ...tensor) bool {
	return len(e.held) > 0 && slices.ContainsFunc(tensors, func(t tensor) bool {
		return t.Rows > 0 && slices.ContainsFunc(e.held, t.Overlaps)
	})
}

func (e *remote) refuseHeld(tensors ...tensor) {
	if e.touchesHeld(tensors...) {
		engine.Abandon(errHeld)
	}
}

// copyHeld does the only arithmetic that is possible on what is held, and reports whether that was the command.
func (e *remote) copyHeld(op proto.Op, dst, x tensor) bool {
	if op != proto.Op_OP_COPY || dst.Rows != x.Rows || dst.Cols != x.Cols {
		return false
	}
	from := slices.IndexFunc(e.held, func(t tensor) bool { return t.Offset == x.Offset && t.Rows == x.Rows })
	if from >= 0 {
		e.send("copy_held", place(dst), place(e.held[from]))
		e.wroteOutput(dst)
	}
	return from >= 0
}

func (e *remote) releaseHeld(mark int) {
	e.held = slices.DeleteFunc(e.held, func(t tensor) bool {
		if t.Offset >= mark {
			e.link.Send("drop_held", place(t)) // ahead of an open chain, which may go on
		}
		return t.Offset >= mark
	})
}

// Totals implements engine.Totaler. Every trial scores an example under the same augmentation.
func (p predictor) Totals(split string, batches ...engine.Examples) map[string]engine.Total {
	set, names := p.Problem.Scored(split), p.Problem.Module.Scores
	var orders [][2]any
	for _, batch := range batches {
		orders = append(orders, orderOf(splitmix.At(0, batch.First), set.Choose(nil, batch.First, batch.Count)))
	}
	sums := make([]float64, 2*len(names))
	p.link.Send("totals", orders, names)
	p.fetch(Bytes(sums))
	p.check()
	totals := map[string]engine.Total{}
	for i, name := range names {
		totals[name] = engine.Total{Sum: sums[2*i], Count: sums[2*i+1]}
	}
	return totals
}
