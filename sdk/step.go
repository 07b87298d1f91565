package sdk

import (
	"fmt"

	"github.com/optzoo/optzoo/sdk/proto"
)

// Step is one update of the parameters.
//
// The first loss that it takes on its own batch is the step's training loss.
// The first forward pass on that batch updates batch-norm's running statistics,
// and later ones leave them alone.
type Step struct {
	*Host
	// T is the number of the step, from 0.
	T int

	rateFactor float64
}

// RateFactor returns what a scheduler in a user's own training loop multiplies the learning rates by, which may be 0.
// In a trial it is 1. Package rule's Rate applies it. An optimizer that has not called it by the end of a step is refused any other factor.
func (s *Step) RateFactor() float64 {
	s.askedRateFactor = true
	return s.rateFactor
}

// Every reports whether this step is a multiple of interval, as the first one is.
func (s *Step) Every(interval int) bool { return s.T%interval == 0 }

// Gradient returns g, the gradient of the mean loss on this step's batch, as a
// temporary in the shape of the parameters.
func (s *Step) Gradient() Tensor {
	_, g := s.Batch().Gradient(s.params)
	return g
}

// Batch returns this step's batch. Every optimizer gets the same one.
func (s *Step) Batch() Batch { return Batch{step: s} }

// ExtraBatch returns another batch, for k from 1 to 7. Using it changes no later batch.
func (s *Step) ExtraBatch(k int) Batch {
	if k < 1 || k >= proto.Batches {
		panic(fmt.Sprintf("sdk: extra batches are numbered 1 to %d, not %d", proto.Batches-1, k))
	}
	return Batch{step: s, index: k}
}

// Batch is a set of training examples. All passes on it run in training mode,
// and share one dropout mask.
type Batch struct {
	step  *Step
	index int
}

// Size returns the number of examples.
func (b Batch) Size() int { return b.step.problem.Rows(b.step.T, b.index) }

// LabeledShare returns the share of the batch's predictions that have a label. It is below 1 where some
// have the label −100, as padding does. Losses, discrepancies and curvatures are means over the rest.
func (b Batch) LabeledShare() Scalar {
	return Scalar{b.step.create(proto.Op_OP_LABELED_SHARE, b.index)}
}

// Loss returns the mean loss at params.
func (b Batch) Loss(params Tensor) Scalar {
	return b.step.ScopeScalar(func() Scalar { return b.loss(false, b.Forward(params).Output, Tensor{}) })
}

// Gradient returns the mean loss at params, and its gradient.
func (b Batch) Gradient(params Tensor) (loss Scalar, gradient Tensor) {
	return b.differentiate(params, b.LossAt)
}

// Discrepancy returns how far the predictions at params are from old ones, the
// Output of a pass on this batch, and its gradient in params. That is KL(old ‖ new)
// for classification and the mean squared distance for regression.
func (b Batch) Discrepancy(params, old Tensor) (discrepancy Scalar, gradient Tensor) {
	return b.differentiate(params, func(output Tensor) (Scalar, Tensor) { return b.DiscrepancyAt(output, old) })
}

// differentiate frees the pass before it returns, so the next one reuses its memory.
func (b Batch) differentiate(params Tensor, objective func(output Tensor) (Scalar, Tensor)) (Scalar, Tensor) {
	result, gradient := b.step.Scalar(0), params.blank()
	b.step.Scope(func() {
		pass := b.Forward(params)
		value, lambda := objective(pass.Output)
		result.Set(value)
		pass.backward(lambda, gradient, Tensor{}, false)
	})
	return result, gradient
}

// Predict returns the model's output at params, a row for each example.
func (b Batch) Predict(params Tensor) Tensor {
	return b.step.ScopeTensor(func() Operand { return b.Forward(params).Output })
}

// LossAt returns the mean loss of any output, and its gradient in that output.
func (b Batch) LossAt(output Tensor) (loss Scalar, gradient Tensor) {
	gradient = output.blank()
	return b.loss(false, output, gradient), gradient
}

// SampledLossAt is [Batch.LossAt] under labels drawn from the predictions
// themselves, as the Fisher matrix needs.
func (b Batch) SampledLossAt(output Tensor) (loss Scalar, gradient Tensor) {
	gradient = output.blank()
	return b.loss(true, output, gradient), gradient
}

func (b Batch) loss(sampled bool, output, gradient Tensor) Scalar {
	return Scalar{b.step.create(proto.Op_OP_LOSS, b.index, flag(sampled), output.operand(), gradient.optional())}
}

// DiscrepancyAt is [Batch.Discrepancy] between two outputs, with its gradient in the first.
func (b Batch) DiscrepancyAt(output, old Tensor) (discrepancy Scalar, gradient Tensor) {
	gradient = output.blank()
	return Scalar{b.step.create(proto.Op_OP_DISCREPANCY, output.handle, old.operand(), gradient.handle, b.index)}, gradient
}

// optional is the operand of a tensor whose zero value means none.
func (t Tensor) optional() int {
	if t.host == nil {
		return proto.None
	}
	return t.operand()
}
