package native

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/nn"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

// oracles is what the engine needs to answer questions about the model.
type oracles struct {
	program   *nn.Program
	work      *nn.Workspace
	criterion *nn.Criterion
	buffers   []float32
	sampled   []float32

	batcher   *data.Batches
	batchRows int
	batches   [proto.Batches]data.Batch
	filledFor [proto.Batches]int // one more than the step that each is of

	passes      []*pass
	idle        map[stageRange][]engine.Pass
	passBytes   int64
	sharedBytes int64 // the part of passBytes that all passes use in turn
}

func newOracles(config engine.Config, pool *kernel.Pool) oracles {
	problem, program := config.Problem, nn.Compile(config.Problem.Model)
	batches := problem.Batches(config.Seed)
	rows, _, _ := batches.Layout()
	return oracles{
		program:   program,
		work:      nn.NewWorkspace(pool),
		criterion: program.NewCriterion(pool, problem.Loss),
		buffers:   make([]float32, program.BufferSize),
		sampled:   make([]float32, rows*program.TargetWidth(problem.Loss)),
		batcher:   batches,
		batchRows: rows,
		idle:      map[stageRange][]engine.Pass{},
	}
}

func (e *cpu) Layout() *model.Layout { return &e.program.Layout }

func (e *cpu) Init(params, buffers []float32) { e.Problem.Init(e.Seed, params, buffers) }

// Lacks has nothing to say: every layer has every oracle.
func (e *cpu) Lacks(proto.Need) string { return "" }

func (e *cpu) Expect(proto.Need) {}

func (e *cpu) Buffers() []float32 { return e.buffers }

// fill writes a batch, on all threads where it is large enough to gain by that.
func (e *cpu) fill(b engine.Batch, dst *data.Batch) {
	const parallelFloats = 1 << 16
	if job := e.batcher.Begin(b.Step, b.Index, dst); len(dst.Inputs) < parallelFloats {
		job.Do(0, 1)
	} else {
		e.pool.Run(job)
	}
}

func (e *cpu) batch(b engine.Batch) *data.Batch {
	if e.filledFor[b.Index] != b.Step+1 {
		e.fill(b, &e.batches[b.Index])
		e.filledFor[b.Index] = b.Step + 1
	}
	return &e.batches[b.Index]
}

func (e *cpu) Loss(dst engine.Scalar, batch engine.Batch, output, gradient tensor) {
	e.set(dst, e.criterion.Value(e.Load(output), e.batch(batch).Targets, e.Load(gradient)))
	e.wrote(gradient)
}

func (e *cpu) SampledLoss(dst engine.Scalar, batch engine.Batch, seed uint64, output, gradient tensor) {
	targets := e.sampled[:len(e.batch(batch).Targets)]
	e.criterion.Sample(e.Load(output), seed, targets)
	e.set(dst, e.criterion.Value(e.Load(output), targets, e.Load(gradient)))
	e.wrote(gradient)
}

func (e *cpu) Discrepancy(dst engine.Scalar, _ engine.Batch, moved, old, gradient tensor) {
	e.set(dst, e.criterion.Discrepancy(e.Load(moved), e.Load(old), e.Load(gradient)))
	e.wrote(gradient)
}

// LabeledShare is 1: only a user's module is given examples with some of their labels missing.
func (e *cpu) LabeledShare(dst engine.Scalar, _ engine.Batch) { e.set(dst, 1) }

func (e *cpu) Curvature(_ engine.Batch, dst, output, v tensor) {
	e.criterion.Curvature(e.Load(output), e.Load(v), e.Load(dst))
	e.wrote(dst)
}
