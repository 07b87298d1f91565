package native

import (
	"github.com/optzoo/optzoo/host/data"
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/kernel"
	"github.com/optzoo/optzoo/host/nn"
)

const (
	// An evaluation's batch has at most evaluationRows, or about evaluationTokens of
	// a text, and less if its activations would pass evaluationBytes.
	evaluationRows   = 128
	evaluationTokens = 1024
	evaluationBytes  = 128 << 20
)

// evaluator has the passes that are off the optimizer's clock, and no part of its memory. Each is made at its first use.
type evaluator struct {
	scoring, tracking *nn.Pass
	scored, tracked   data.Batch
}

func (e *cpu) EvaluationRows() int {
	model := e.Problem.Model
	rows := min(evaluationRows, max(1, evaluationTokens/model.Positions()))
	for rows > 1 && model.PassBytes(0, len(model.Stages()), rows) > evaluationBytes {
		rows /= 2
	}
	return rows
}

type predictor struct {
	*cpu
	engine.Weights
}

func (e *cpu) At(weights engine.Weights) engine.Predictor { return predictor{e, weights} }

func (p predictor) Predict(inputs []float32, rows int) []float32 {
	defer kernel.FlushDenormals()()
	if model := p.Problem.Model; p.scoring == nil {
		p.scoring = model.NewPass(p.Pool, 0, len(model.Stages()), p.EvaluationRows())
	}
	return p.scoring.Forward(p.Params, inputs, rows, nn.Mode{Eval: true, Buffers: p.Weights.Buffers})
}

func (p predictor) Score(split string, first, count int) (loss float64, correct int) {
	defer kernel.FlushDenormals()()
	p.Problem.Scored(split).Read(first, count, &p.scored)
	output := p.Predict(p.scored.Inputs, count)
	if p.Problem.Loss == nn.CrossEntropy {
		correct = p.criterion.Correct(output, p.scored.Targets)
	}
	return p.criterion.Value(output, p.scored.Targets, nil), correct
}

func (e *cpu) Track(params tensor, batch engine.Batch, buffers []float32) {
	defer kernel.FlushDenormals()()
	if model := e.Problem.Model; e.tracking == nil {
		e.tracking = e.work.NewPass(model, 0, len(model.Stages()), e.batchRows)
	}
	e.batcher.FillOn(e.Pool, batch.Step, batch.Index, &e.tracked)
	mode := nn.Mode{Track: true, OutputOnly: true, Buffers: buffers, DropoutSeed: batch.DropoutSeed}
	e.tracking.Forward(e.Load(params), e.tracked.Inputs, e.tracked.Rows, mode)
}
