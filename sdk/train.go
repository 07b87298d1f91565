package sdk

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/optzoo/optzoo/sdk/proto"
)

// train holds up the plugin's side of one trial.
func (p Plugin) train(stream proto.OptimizerService_TrainServer) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case hostGone:
			err = cause.error
		default:
			panic(cause)
		}
	}()

	request, err := stream.Recv()
	if err != nil {
		return err
	}
	optimizer, err := p.configure(request.GetSetup())
	if err != nil {
		return err
	}
	setup := &Setup{Host: newHost(stream, request.GetSetup())}
	optimizer.Setup(setup)
	setup.out.list.Refusal = setup.refusal
	// A setup that asked for the total may have kept it.
	setup.out.list.FollowsTotal = !setup.askedTotal

	for {
		if err := setup.finish(optimizer); err != nil {
			return err
		}
		request, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := setup.takeSteps(optimizer, request.GetGrant()); err != nil {
			return err
		}
	}
}

func (p Plugin) configure(setup *proto.Setup) (Optimizer, error) {
	found := slices.IndexFunc(p.Optimizers, func(d Definition) bool { return d.Name == setup.GetOptimizer() })
	if found < 0 {
		return nil, fmt.Errorf("plugin %s has no optimizer %q", p.Name, setup.GetOptimizer())
	}
	optimizer := p.Optimizers[found].New()
	return optimizer, declare(optimizer).apply(setup.GetSettings())
}

func (h *Host) takeSteps(optimizer Optimizer, grant *proto.Grant) error {
	if resumable, ok := optimizer.(encoding.BinaryUnmarshaler); ok && grant.Blob != nil {
		if err := resumable.UnmarshalBinary(grant.GetBlob()); err != nil {
			return fmt.Errorf("restoring the optimizer's state: %w", err)
		}
	}
	h.problem.TotalSteps = cmp.Or(grant.GetTotalSteps(), h.problem.GetTotalSteps())
	h.problem.Resize(grant.GetBatchRows())
	rateFactor, count := 1.0, int(grant.GetCount())
	if grant.RateFactor != nil {
		rateFactor = grant.GetRateFactor()
	}
	for i := range count {
		step := &Step{Host: h, T: int(grant.GetFirst()) + i, rateFactor: rateFactor}
		h.out.block(func() { optimizer.Step(step) }, proto.Op_OP_STEP)
		// The host is idle until it has the first step. The last goes with the end of the grant.
		if i < count-1 && (i == 0 || len(h.out.list.Code) >= listWords) {
			h.out.send()
		}
	}
	h.out.list.FollowsRateFactor, h.out.list.IgnoresTotal = h.askedRateFactor, !h.askedTotal
	return nil
}

// finish ends the setup or a grant.
func (h *Host) finish(optimizer Optimizer) (err error) {
	if resumable, ok := optimizer.(encoding.BinaryMarshaler); ok {
		if h.out.list.Blob, err = resumable.MarshalBinary(); err != nil {
			return fmt.Errorf("saving the optimizer's state: %w", err)
		}
	}
	h.out.list.Done = true
	h.out.send()
	return nil
}
