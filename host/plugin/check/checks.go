package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task/model"
)

// Enough steps to pass two refreshes of a method that has one every ten.
const shortRun = 23

type check struct {
	name string
	run  func(context.Context, subject) error
	fix  string
	// An advisory check's failure is only a warning.
	advisory bool
}

var checks = []check{
	{
		name: "descent", run: descends,
		fix: "Step must move the parameters against the gradient. Check its sign, and that the default settings suit a problem of unit scale.",
	},
	{
		name: "repeatability", run: repeats,
		fix: "Take random numbers from the host's Normal or from a fixed seed, and let no step depend on the time or on the order of a map.",
	},
	{
		name: "resume", run: resumes,
		fix: "Something that changes from step to step is kept outside the host. Make it state in Setup, or count steps by the step's own number, " +
			"or hand it over as a blob. Failing those, declare external state: a broken trial then restarts.",
	},
	{
		name: "zero gradients", run: handlesZeros,
		fix: "Guard each division, root and logarithm against 0: add an epsilon, or choose with Select.",
	},
	{
		name: "odd shapes", run: handlesOddShapes,
		fix: "Assume nothing of a block: it may be 1×1, tall, wide or a single column, with or without a bias. A batch may be one example.",
	},
	{
		name: "convolutions", run: func(ctx context.Context, o subject) error { return moves(ctx, o, convolutional) },
		fix: "A block may be a vector, such as batch-norm's scale, and a stage may hold several layers. To leave such models out, Refuse in Setup.",
	},
	{
		name: "16 bits", run: handles16Bits, advisory: true,
		fix: "In a 16-bit task, state is rounded and small squares become 0. Keep second moments in Master state.",
	},
	{
		name: "searches", run: searchesMatter, advisory: true,
		fix: "Tuning it would spend trials on nothing. Use it in Step, or declare no search. " +
			"An adapted PyTorch class may need calls besides step(), which adapt's each_step makes.",
	},
	{
		name: "clean exit", run: exitsCleanly,
		fix: "Exit with status 0 as soon as Serve returns, and leave no thread running that holds the process.",
	},
}

func descends(ctx context.Context, optimizer subject) error {
	const steps, share = 200, 0.999
	outcome, err := trial{Example: leastSquares, steps: steps}.run(ctx, optimizer)
	if err != nil {
		return err
	}
	problem, err := leastSquares.Problem()
	if err != nil {
		return err
	}
	first, err := Loss(optimizer.open, problem, outcome.First)
	if err != nil {
		return err
	}
	last, err := Loss(optimizer.open, problem, outcome.Last)
	if err == nil && last > share*first {
		return fmt.Errorf("in %d steps of least squares, the loss went from %.4g to %.4g", steps, first, last)
	}
	return err
}

func repeats(ctx context.Context, optimizer subject) error {
	return agrees(ctx, optimizer, nil, "two runs from one seed ended at different weights")
}

func resumes(ctx context.Context, optimizer subject) error {
	if !optimizer.Resumes() {
		return &plugin.NotApplicable{Reason: "it declares external state, so a broken trial restarts"}
	}
	return agrees(ctx, optimizer, []int{shortRun / 2}, "a run that was resumed in a new process ended at other weights than an unbroken one")
}

// agrees compares an unbroken run with one that has the given breaks.
func agrees(ctx context.Context, optimizer subject, breaks []int, complaint string) error {
	first, err := trial{Example: classifier, steps: shortRun}.run(ctx, optimizer)
	if err != nil {
		return err
	}
	second, err := trial{Example: classifier, steps: shortRun, breaks: breaks}.run(ctx, optimizer)
	if err == nil && !first.sameBits(second) {
		return errors.New(complaint)
	}
	return err
}

func handlesZeros(ctx context.Context, optimizer subject) error {
	zeros := func(params, _ []float32) error {
		clear(params)
		return nil
	}
	_, err := trial{Example: saddle, steps: shortRun, init: zeros}.run(ctx, optimizer)
	return err
}

func handlesOddShapes(ctx context.Context, optimizer subject) error {
	return moves(ctx, optimizer, oddShapes, pendulum)
}

func handles16Bits(ctx context.Context, optimizer subject) error {
	half, brain, mixed := classifier, convolutional, convolutional
	half.Precision, brain.Precision, mixed.Precision = model.Float16, model.BFloat16, model.Mixed
	return moves(ctx, optimizer, half, brain, mixed)
}

// moves checks that a few steps on each example change the weights, and leave them finite.
func moves(ctx context.Context, optimizer subject, examples ...Example) error {
	const steps = 12
	for _, example := range examples {
		outcome, err := trial{Example: example, steps: steps}.run(ctx, optimizer)
		if err == nil && slices.Equal(outcome.First, outcome.Last) {
			err = fmt.Errorf("%d steps changed no weight", steps)
		}
		if err != nil {
			return fmt.Errorf("on the %v model [%s]: %w", example.Precision, strings.Join(example.Layers, " "), err)
		}
	}
	return nil
}

func exitsCleanly(ctx context.Context, optimizer subject) error {
	outcome, err := trial{Example: leastSquares, steps: 1}.run(ctx, optimizer)
	if err != nil {
		return err
	}
	return outcome.Exit
}
