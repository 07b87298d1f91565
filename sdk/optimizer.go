package sdk

import "github.com/optzoo/optzoo/sdk/proto"

// Optimizer is an update rule. A value serves one trial.
//
// State belongs in the host, where [Setup.State] puts it. An optimizer whose
// Go fields change from step to step also implements [encoding.BinaryMarshaler]
// and [encoding.BinaryUnmarshaler], so that a trial can resume, or else sets
// [Definition.ExternalState].
type Optimizer interface {
	// Declare ties hyperparameters to fields. What a field holds is its default.
	Declare(*Hyperparameters)
	// Setup makes the state. It runs on resume too, before the saved values return.
	Setup(*Setup)
	// Step updates the parameters once.
	Step(*Step)
}

// Plugin is a family of optimizers that one program serves.
type Plugin struct {
	Name       string
	Optimizers []Definition
}

// Definition names and describes an optimizer.
type Definition struct {
	// Name is what users pass to --opt: letters, digits, '-', '_' and '.'.
	Name string
	// Summary is one line for lists.
	Summary string
	// Equations is the update rule, as preformatted text.
	Equations string
	// Needs lists what a task must offer beyond losses and gradients.
	Needs []Need
	// Numerics is raised whenever the same inputs give other bits, so that stored
	// results are not reused. A third-party plugin is known by its binary's hash instead.
	Numerics int
	// ExternalState says that state is kept outside the host. A broken trial
	// then starts again instead of resuming, and its memory is not counted.
	ExternalState bool
	// New returns the optimizer with its default hyperparameters.
	New func() Optimizer
}

// Need is something that an optimizer asks of a task. Where a task lacks it,
// the optimizer shows as "n/a".
type Need int

// The needs, each with the calls that it stands for.
const (
	NeedDiscrepancy     = Need(proto.Need_NEED_DISCREPANCY)      // [Batch.Discrepancy]
	NeedLayerStatistics = Need(proto.Need_NEED_LAYER_STATISTICS) // [Pass.Observe]
	NeedGaussNewton     = Need(proto.Need_NEED_GAUSS_NEWTON)     // [Pass.GaussNewton]
	NeedStages          = Need(proto.Need_NEED_STAGES)           // [Batch.ForwardStage]
	NeedFullBatch       = Need(proto.Need_NEED_FULL_BATCH)       // every batch is the whole training set
)

func (p Plugin) describe() *proto.DescribeResponse {
	description := &proto.DescribeResponse{Name: p.Name}
	for _, d := range p.Optimizers {
		optimizer := &proto.Optimizer{
			Name:          d.Name,
			Summary:       d.Summary,
			Equations:     d.Equations,
			Numerics:      int64(d.Numerics),
			ExternalState: d.ExternalState,
		}
		for _, need := range d.Needs {
			optimizer.Needs = append(optimizer.Needs, proto.Need(need))
		}
		for _, h := range declare(d.New()).declared {
			optimizer.Hyperparameters = append(optimizer.Hyperparameters, h.description)
		}
		description.Optimizers = append(description.Optimizers, optimizer)
	}
	return description
}
