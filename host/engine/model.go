package engine

import (
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

// Model answers the oracles about a task's model, on the batches that the host's
// task.Problem gives for the trial's seed.
// All its tensors are contiguous, and an optional one is the zero Tensor when it is left out.
type Model interface {
	Evaluator

	Layout() *model.Layout
	// Init writes the first weights and running statistics of the trial's seed.
	Init(params, buffers []float32)
	// Lacks says why the model can't give the oracles of a need. It is empty if it can.
	Lacks(need proto.Need) string
	// Expect gives notice, before the first step, that those oracles will be asked for.
	Expect(need proto.Need)
	// Buffers waits, and returns the running statistics, which may be written until the next Begin.
	Buffers() []float32

	// Forward starts a pass, which lasts until it is freed.
	Forward(f Forward) Pass
	Free(p Pass)
	Backward(p Pass, dOutput, dParams, dInput Tensor, keepSignals bool)
	JVP(p Pass, dParams, dInput, dOutput Tensor)

	// Loss is against the batch's labels, and SampledLoss against labels drawn from the output.
	// All four leave out the predictions that have no label in the batch, and LabeledShare is the share of the rest.
	Loss(dst Scalar, batch Batch, output, gradient Tensor)
	SampledLoss(dst Scalar, batch Batch, seed uint64, output, gradient Tensor)
	Discrepancy(dst Scalar, batch Batch, moved, old, gradient Tensor)
	Curvature(batch Batch, dst, output, v Tensor)
	LabeledShare(dst Scalar, batch Batch)

	// These give an affine block's inputs and signals for some examples, and their moments over all.
	LayerInputs(p Pass, block, first, count int, dst Tensor)
	LayerSignals(p Pass, block, first, count int, dst Tensor)
	InputMoment(p Pass, block int, dst Tensor)
	SignalMoment(p Pass, block int, dst Tensor)

	// Track waits, and moves the caller's running statistics towards those of a batch at params.
	Track(params Tensor, batch Batch, buffers []float32)

	// Require gives up with a *Shortage unless there is room for so many more bytes, and a plain step.
	Require(bytes int64)
	// Used is the most that tensors have taken of the shared memory, and what was taken besides.
	Used() (shared, private int64)
}

// Evaluator runs a model as it is after training, between lists. Its methods wait.
type Evaluator interface {
	// EvaluationRows is the most examples in one call.
	EvaluationRows() int
	// At returns the model at some weights. It lasts until the engine is next used in any other way.
	At(weights Weights) Predictor
}

// EvaluationRows is how many examples an engine scores at once if it has room: 128, or about 1,024 tokens
// of a text. All engines go by it, so that they sample the same examples.
func EvaluationRows(layout *model.Layout) int { return min(128, max(1, 1024/layout.Positions())) }

// Predictor is a model at fixed weights.
type Predictor interface {
	// Predict returns outputs that are valid until the next call.
	Predict(inputs []float32, rows int) []float32
	// Score returns the mean loss of the labeled predictions on some batches of the problem's "train", "validation" or "test"
	// split and, where there are classes, how many predictions are right.
	Score(split string, batches ...Examples) (loss float64, correct int)
}

// Totaler is the Predictor of a problem whose examples are read on demand. It has Totals in place of Predict and Score.
type Totaler interface {
	// Totals returns what some batches add to the mean of each of the module's scores.
	Totals(split string, batches ...Examples) map[string]Total
}

// Total is a sum, and the count of its terms.
type Total struct{ Sum, Count float64 }

// Examples are consecutive ones of a split.
type Examples struct{ First, Count int }

// Weights are what a model is evaluated at.
type Weights struct{ Params, Buffers []float32 }

// Batch names one of a step's batches, and the seed of its dropout masks.
type Batch struct {
	Step, Index int
	DropoutSeed uint64
}

// Forward asks for stages [From, To) in training mode. Without an Input they take the batch's.
type Forward struct {
	Batch                 Batch
	From, To              int
	Params, Input, Output Tensor
	// Track updates the running statistics.
	Track bool
}

// Pass numbers a forward pass that can be differentiated.
type Pass int
