package native

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native/nn"
)

type stageRange struct{ from, to int }

// pass is a forward pass. One that is freed is kept for reuse.
type pass struct {
	*nn.Pass
	stageRange
	signalsCounted bool
}

func (e *cpu) acquire(stages stageRange) engine.Pass {
	if idle := e.idle[stages]; len(idle) > 0 {
		e.idle[stages] = idle[:len(idle)-1]
		return idle[len(idle)-1]
	}
	shared := e.program.SharedBytes(stages.from, stages.to, e.batchRows)
	e.countPassBytes(e.program.PassBytes(stages.from, stages.to, e.batchRows) - min(shared, e.sharedBytes))
	e.sharedBytes = max(e.sharedBytes, shared)
	e.passes = append(e.passes, &pass{Pass: e.work.NewPass(e.program, stages.from, stages.to, e.batchRows), stageRange: stages})
	return engine.Pass(len(e.passes) - 1)
}

func (e *cpu) Free(p engine.Pass) {
	stages := e.passes[p].stageRange
	e.idle[stages] = append(e.idle[stages], p)
}

func (e *cpu) countPassBytes(bytes int64) {
	e.require(bytes)
	e.passBytes += bytes
}

func (e *cpu) Forward(f engine.Forward) engine.Pass {
	p, input := e.acquire(stageRange{f.From, f.To}), e.Load(f.Input)
	if input == nil {
		input = e.batch(f.Batch).Inputs
	}
	mode := nn.Mode{Buffers: e.buffers, DropoutSeed: f.Batch.DropoutSeed, Track: f.Track}
	copy(e.Load(f.Output), e.passes[p].Forward(e.Load(f.Params), input, f.Output.Rows, mode))
	e.wrote(f.Output)
	return p
}

func (e *cpu) Backward(of engine.Pass, dOutput, dParams, dInput tensor, keepSignals bool) {
	p := e.passes[of]
	if keepSignals && !p.signalsCounted {
		e.countPassBytes(e.program.SignalBytes(p.from, p.to, e.batchRows))
		p.signalsCounted = true
	}
	held := e.work.DeferredBytes()
	deferred := p.BackwardDeferring(e.Load(dOutput), e.Load(dParams), e.Load(dInput), keepSignals)
	e.countPassBytes(e.work.DeferredBytes() - held)
	e.chain.beginWith(dParams, deferred)
	e.wrote(dParams)
	e.wrote(dInput)
}

func (e *cpu) JVP(p engine.Pass, dParams, dInput, dOutput tensor) {
	e.passes[p].JVP(e.Load(dParams), e.Load(dInput), e.Load(dOutput))
	e.wrote(dOutput)
}

func (e *cpu) LayerInputs(p engine.Pass, block, first, count int, dst tensor) {
	e.passes[p].LayerInputs(block, first, count, e.Load(dst))
	e.wrote(dst)
}

func (e *cpu) LayerSignals(p engine.Pass, block, first, count int, dst tensor) {
	e.passes[p].LayerSignals(block, first, count, e.Load(dst))
	e.wrote(dst)
}

func (e *cpu) InputMoment(p engine.Pass, block int, dst tensor) {
	e.passes[p].InputMoment(block, e.matrix(dst))
	e.wrote(dst)
}

func (e *cpu) SignalMoment(p engine.Pass, block int, dst tensor) {
	e.passes[p].SignalMoment(block, e.matrix(dst))
	e.wrote(dst)
}
