package torch

import (
	"bytes"
	"slices"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

// oracles is what the host keeps of a model that is in a worker.
type oracles struct {
	// first holds a module's own first weights.
	first []float32
	// fetched is how buffers stood when they were handed out. It is nil once a list has begun.
	buffers, fetched []float32

	// sets numbers the data that the worker holds.
	sets      map[any]int
	batcher   *data.Batches
	batchRows int
	chosenFor [proto.Batches]int // one more than the step that each batch is of

	passes                   map[engine.Pass]*pass
	made                     engine.Pass
	stageBytes               []int64 // that a pass keeps for an example
	passBytes, mostPassBytes int64
}

type pass struct {
	bytes int64
	// last, unless nil, is an argument of the latest command that differentiates the pass. If that is still
	// queued when the pass is freed, it becomes true, and PyTorch frees activations as it goes back.
	last *bool
}

func newOracles(config engine.Config) oracles {
	batches := config.Problem.Batches(config.Seed)
	rows, _, _ := batches.Layout()
	return oracles{
		buffers: make([]float32, config.Problem.Layout().BufferSize),
		batcher: batches, batchRows: rows, passes: map[engine.Pass]*pass{},
	}
}

func (e *remote) Layout() *model.Layout { return e.Problem.Layout() }

func (e *remote) Init(params, buffers []float32) {
	copy(params, e.first)
	copy(buffers, e.Buffers())
	e.first = nil
	e.Problem.Init(e.Seed, params, buffers)
	e.send("warm_up", e.batchRows)
	e.link.Ask(nil)
}

func (e *remote) Lacks(need proto.Need) (why string) {
	if e.Problem.OnDemand() {
		why = e.lacksOnDemand(need)
	}
	switch {
	case e.Problem.Module == nil || why != "":
	case need == proto.Need_NEED_STAGES:
		why = e.Problem.Module.NoStages
	case need == proto.Need_NEED_GAUSS_NEWTON:
		e.send("lacks_tangents")
		e.link.Ask(&why)
		e.check()
	}
	return why
}

func (e *remote) Expect(need proto.Need) {
	switch need {
	case proto.Need_NEED_LAYER_STATISTICS:
		e.send("expect", "LAYERS")
	case proto.Need_NEED_GAUSS_NEWTON:
		e.send("expect", "TANGENTS")
	}
}

func (e *remote) Buffers() []float32 {
	if e.fetched == nil && len(e.buffers) > 0 {
		e.send("statistics")
		e.fetch(Bytes(e.buffers))
		e.fetched = slices.Clone(e.buffers)
	}
	return e.buffers
}

func (e *remote) uploadBuffers() {
	if e.fetched != nil && !bytes.Equal(Bytes(e.fetched), Bytes(e.buffers)) {
		e.send("set_statistics", len(e.buffers))
		e.link.Attach(Bytes(e.buffers))
	}
	e.fetched = nil
}

func (e *remote) batch(b engine.Batch) int { return e.choose(b, true) }

// choose has the worker make a batch, unless it has, and returns its index.
func (e *remote) choose(b engine.Batch, onClock bool) int {
	if e.chosenFor[b.Index] == b.Step+1 {
		return b.Index
	}
	e.chosenFor[b.Index] = b.Step + 1
	switch {
	case e.inUsersLoop:
		if b.Index > 0 {
			e.send("take_extra", b.Index)
		}
	case e.Problem.OnDemand():
		e.load(b, onClock)
	default:
		choices := e.batcher.Choose(nil, b.Step, b.Index)
		e.send("choose", b.Index, e.sets[e.Problem.Train.Stored().Identity], len(choices), e.Problem.Task.Data.Augment)
		e.link.Attach(Bytes(choices))
	}
	return b.Index
}

func (e *remote) BytesPass(from, to int) (total int64) {
	for _, bytes := range e.stageBytes[from:to] {
		total += bytes * int64(e.batchRows)
	}
	return total
}

func (e *remote) Forward(f engine.Forward) engine.Pass {
	p := &pass{bytes: e.BytesPass(f.From, f.To)}
	e.passBytes += p.bytes
	e.mostPassBytes = max(e.mostPassBytes, e.passBytes)
	e.require(0)
	if f.Input.Rows == 0 {
		e.batch(f.Batch)
	}
	e.made++
	e.passes[e.made] = p
	e.send("forward", e.made, f.Batch.Index, f.Batch.DropoutSeed, f.Track, [2]int{f.From, f.To}, place(f.Params), place(f.Input), place(f.Output))
	e.wroteOutput(f.Output)
	return e.made
}

func (e *remote) Free(id engine.Pass) {
	p := e.passes[id]
	if p.last != nil {
		*p.last = true
	}
	e.passBytes -= p.bytes
	delete(e.passes, id)
	e.link.Send("free", id) // ahead of an open chain, which may go on
}

func (e *remote) Backward(id engine.Pass, dOutput, dParams, dInput tensor, keepSignals bool) {
	e.passes[id].last = new(bool)
	e.send("backward", id, place(dOutput), place(dParams), place(dInput), keepSignals, e.passes[id].last)
	e.wrote(dParams, dInput)
}

func (e *remote) JVP(id engine.Pass, dParams, dInput, dOutput tensor) {
	e.passes[id].last = nil
	e.send("jvp", id, place(dParams), place(dInput), place(dOutput))
	e.wroteOutput(dOutput)
}

func (e *remote) Loss(dst engine.Scalar, batch engine.Batch, output, gradient tensor) {
	e.send("loss", dst, e.batch(batch), place(output), place(gradient))
	e.wroteOutput(gradient)
}

func (e *remote) SampledLoss(dst engine.Scalar, batch engine.Batch, seed uint64, output, gradient tensor) {
	e.send("sampled_loss", dst, e.batch(batch), seed, place(output), place(gradient))
	e.wroteOutput(gradient)
}

func (e *remote) Discrepancy(dst engine.Scalar, batch engine.Batch, moved, old, gradient tensor) {
	e.send("discrepancy", dst, e.batch(batch), place(moved), place(old), place(gradient))
	e.wroteOutput(gradient)
}

func (e *remote) LabeledShare(dst engine.Scalar, batch engine.Batch) {
	e.send("labeled_share", dst, e.batch(batch))
}

func (e *remote) Curvature(batch engine.Batch, dst, output, v tensor) {
	e.send("curvature", e.batch(batch), place(dst), place(output), place(v))
	e.wroteOutput(dst)
}

// extent names a block to the worker, by its part of the parameters.
func (e *remote) extent(block int) [2]int {
	b := e.Layout().Blocks[block]
	return [2]int{b.Offset, b.Offset + b.Rows*b.Cols}
}

func (e *remote) LayerInputs(p engine.Pass, block, first, count int, dst tensor) {
	e.send("layer_rows", p, false, e.extent(block), first, count, place(dst))
	e.wrote(dst)
}

func (e *remote) LayerSignals(p engine.Pass, block, first, count int, dst tensor) {
	e.send("layer_rows", p, true, e.extent(block), first, count, place(dst))
	e.wrote(dst)
}

func (e *remote) InputMoment(p engine.Pass, block int, dst tensor) {
	e.send("moment", p, false, e.extent(block), place(dst))
	e.wrote(dst)
}

func (e *remote) SignalMoment(p engine.Pass, block int, dst tensor) {
	e.send("moment", p, true, e.extent(block), place(dst))
	e.wrote(dst)
}
