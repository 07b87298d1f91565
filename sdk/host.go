package sdk

import "github.com/optzoo/optzoo/sdk/proto"

// Host is what [Setup] and [Step] have in common: the model's layout, temporary
// values, control flow and reporting.
type Host struct {
	out     commands
	problem *proto.Problem
	params  Tensor
	blocks  []Block
	stages  []Stage
	memory  func() []float32
	// Whether Total and Step.RateFactor have been called.
	askedTotal, askedRateFactor bool
}

func newHost(stream proto.OptimizerService_TrainServer, setup *proto.Setup) *Host {
	h := &Host{
		out:     commands{stream: stream, list: new(proto.Commands)},
		problem: setup.GetProblem(),
		memory:  sharedMemory(setup.GetMemory()),
	}
	h.params = dense(h.adopt(), int(h.problem.GetSize()), 1)
	h.blocks, h.stages = layout(h.problem)
	return h
}

// Params returns θ, all parameters as one column. A step's job is to change it.
func (h *Host) Params() Tensor { return h.params }

// Blocks returns the layers and vector parameters, which tile θ in order.
func (h *Host) Blocks() []Block { return h.blocks }

// Stages returns the chain of functions that makes the model. They tile θ in order.
func (h *Host) Stages() []Stage { return h.stages }

// LossName returns "mse", "cross_entropy" or "bce". Under a user's loss function it is the likelihood, or empty.
func (h *Host) LossName() string { return h.problem.GetLoss() }

// OutputScales returns the factor of each output, where a model scales them only so that "mse"
// gives a weighted cost, as the pendulum does. For other models it returns nil.
func (h *Host) OutputScales() []float64 { return h.problem.GetOutputScales() }

// Predictions returns how many predictions an example has, of which its loss is the mean:
// one for each token of a text, and otherwise 1.
func (h *Host) Predictions() int { return max(1, int(h.problem.GetContext())) }

// Total returns the number of steps in the trial. Under a time budget it is an estimate that
// changes from step to step, such that [Step.T] over it is the share of the time that is spent.
func (h *Host) Total() int {
	h.askedTotal = true
	return int(h.problem.GetTotalSteps())
}

// Zeros returns a temporary matrix of zeros.
func (h *Host) Zeros(rows, cols int) Tensor { return h.empty(rows, cols).Fill(0) }

// ZerosLike returns temporary zeros in the shape of x.
func (h *Host) ZerosLike(x Tensor) Tensor { return h.Zeros(x.rows, x.cols) }

// Normal returns a temporary matrix of standard normal draws. The trial's seed
// and the step fix them, and they leave the batches as they are.
func (h *Host) Normal(rows, cols int) Tensor {
	return h.empty(rows, cols).apply(proto.Op_OP_NORMAL, nil)
}

func (h *Host) empty(rows, cols int) Tensor {
	t := dense(h.create(proto.Op_OP_TENSOR, rows, cols), rows, cols)
	t.temporary = true
	return t
}

// Scalar returns a temporary scalar that starts at n, and that [Scalar.Set] can change.
func (h *Host) Scalar(n Number) Scalar { return h.calculate(proto.Function_FUNCTION_COPY, n, 0, 0) }

// Record adds a point to the named curve of the trial. Reports plot "lr" as the learned rate.
func (h *Host) Record(curve string, n Number) {
	h.out.emit(proto.Op_OP_RECORD, h.out.name(curve), h.out.number(n))
}

// Warn attaches text to the trial's result, once.
func (h *Host) Warn(text string) { h.out.emit(proto.Op_OP_WARN, h.out.name(text)) }
