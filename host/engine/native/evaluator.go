package native

import (
	"sync/atomic"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/nn"
	"github.com/optzoo/optzoo/host/task/data"
)

// An evaluation's batch is made smaller if its activations would pass evaluationBytes.
const evaluationBytes = 128 << 20

// evaluator has the passes that are off the optimizer's clock, and no part of its memory. Each is made at its first use.
type evaluator struct {
	together scorer
	apart    []scorer // one for each thread
	tracking *nn.Pass
	tracked  data.Batch
}

// scorer runs one batch at a time.
type scorer struct {
	pass      *nn.Pass
	criterion *nn.Criterion
	batch     data.Batch
}

func (e *cpu) newScorer(pool *kernel.Pool) scorer {
	return scorer{pass: e.program.NewPass(pool, 0, len(e.program.Stages), e.EvaluationRows()), criterion: e.program.NewCriterion(pool, e.Problem.Loss)}
}

func (e *cpu) EvaluationRows() int {
	rows := engine.EvaluationRows(e.Layout())
	for rows > 1 && e.program.PassBytes(0, len(e.program.Stages), rows) > evaluationBytes {
		rows /= 2
	}
	return rows
}

type predictor struct {
	*cpu
	engine.Weights
}

func (e *cpu) At(weights engine.Weights) engine.Predictor {
	if e.together.pass == nil {
		e.together = e.newScorer(e.pool)
	}
	return predictor{e, weights}
}

func (p predictor) mode() nn.Mode { return nn.Mode{Eval: true, Buffers: p.Weights.Buffers} }

func (p predictor) Predict(inputs []float32, rows int) []float32 {
	defer kernel.FlushDenormals()()
	return p.together.pass.Forward(p.Params, inputs, rows, p.mode())
}

func (p predictor) Score(split string, batches ...engine.Examples) (loss float64, correct int) {
	defer kernel.FlushDenormals()()
	job := &scoring{predictor: p, set: p.Problem.Scored(split), batches: batches, losses: make([]float64, len(batches))}
	threads := p.pool.Threads()
	// Threads do better with whole batches than with shares of one, if there is room for a pass each.
	if threads > 1 && len(batches) >= threads && int64(threads)*p.program.PassBytes(0, len(p.program.Stages), p.EvaluationRows()) <= evaluationBytes {
		for worker := len(p.apart); worker < threads; worker++ {
			p.apart = append(p.apart, p.newScorer(p.pool.Worker(worker)))
		}
		p.pool.Run(job)
	} else {
		job.work(&p.together)
	}
	rows := 0
	for i, batch := range batches {
		loss, rows = loss+float64(batch.Count)*job.losses[i], rows+batch.Count
	}
	return loss / float64(rows), int(job.correct.Load())
}

// scoring is a job whose workers each take the next batch.
type scoring struct {
	predictor
	set            *data.Set
	batches        []engine.Examples
	losses         []float64
	taken, correct atomic.Int64
}

func (j *scoring) Do(worker, _ int) { j.work(&j.apart[worker]) }

func (j *scoring) work(s *scorer) {
	for i := j.taken.Add(1) - 1; int(i) < len(j.batches); i = j.taken.Add(1) - 1 {
		j.set.Read(j.batches[i].First, j.batches[i].Count, &s.batch)
		output := s.pass.Forward(j.Params, s.batch.Inputs, s.batch.Rows, j.mode())
		if j.Problem.HasAccuracy() {
			j.correct.Add(int64(s.criterion.Correct(output, s.batch.Targets)))
		}
		j.losses[i] = s.criterion.Value(output, s.batch.Targets, nil)
	}
}

func (e *cpu) Track(params tensor, batch engine.Batch, buffers []float32) {
	defer kernel.FlushDenormals()()
	if e.tracking == nil {
		e.tracking = e.work.NewPass(e.program, 0, len(e.program.Stages), e.batchRows)
	}
	e.fill(batch, &e.tracked)
	mode := nn.Mode{Track: true, OutputOnly: true, Buffers: buffers, DropoutSeed: batch.DropoutSeed}
	e.tracking.Forward(e.Load(params), e.tracked.Inputs, e.tracked.Rows, mode)
}
