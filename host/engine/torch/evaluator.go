package torch

import "github.com/optzoo/optzoo/host/engine"

func (e *remote) EvaluationRows() int {
	if e.Problem.OnDemand() {
		return e.batchRows // which is known to fit, and on which a loss may depend
	}
	return engine.EvaluationRows(e.Layout())
}

type predictor struct{ *remote }

func (e *remote) At(weights engine.Weights) engine.Predictor {
	e.send("begin_evaluation", len(weights.Params), len(weights.Buffers))
	e.link.Attach(Bytes(weights.Params))
	e.link.Attach(Bytes(weights.Buffers))
	e.link.Flush()
	e.evaluating = true
	return predictor{e}
}

func (p predictor) Predict(inputs []float32, rows int) []float32 {
	inputs, outputs := inputs[:rows*p.Layout().Inputs], make([]float32, rows*p.Layout().Outputs)
	p.link.Send("predict", rows, len(inputs))
	p.link.Attach(Bytes(inputs))
	p.fetch(Bytes(outputs))
	p.check()
	return outputs
}

func (p predictor) Score(split string, batches ...engine.Examples) (loss float64, correct int) {
	set, scores := p.Problem.Scored(split), make([]float64, 2)
	var counts []int
	for _, batch := range batches {
		counts = append(counts, batch.Count)
		p.link.Attach(Bytes(set.Choose(nil, batch.First, batch.Count)))
	}
	p.link.Send("score", p.sets[set.Stored().Identity], counts, set.OneHot())
	p.fetch(Bytes(scores))
	p.check()
	return scores[0], int(scores[1])
}

func (e *remote) Track(params tensor, batch engine.Batch, buffers []float32) {
	e.Begin()
	defer e.End()
	e.send("track", place(params), e.choose(batch, false), batch.DropoutSeed, len(buffers))
	e.link.Attach(Bytes(buffers))
	e.fetch(Bytes(buffers))
	e.check()
}
