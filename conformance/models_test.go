package conformance

import (
	"cmp"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/sdk/proto"
)

const (
	// A model with more parameters is large: factoring its layers takes seconds or minutes.
	mostSmallParameters = 100_000
	largeModelMemory    = 6 << 30
)

// brief cuts the inner loops of the iterative optimizers short.
var brief = map[string]string{
	"hessian-free":     "hessian-free:iters=2",
	"natural-gradient": "natural-gradient:iters=2",
	"ppm":              "ppm:iters=4,cg_iters=1",
	"moreau-direct":    "moreau-direct:iters=2",
}

// twoExamples is a built-in model whose whole training set is one batch, so that m-gd applies too.
func twoExamples(name string) *task.Problem {
	problem := must(must(must(task.Find(name)).With(task.Overrides{Batch: 2})).Synthetic())
	var batch data.Batch
	problem.Batches(1).Fill(0, 0, &batch)
	return problem.WithRows(batch.Inputs, batch.Targets, batch.Rows)
}

func TestEveryModelTakesAStepUnderEveryOptimizer(t *testing.T) {
	for _, name := range task.Names() {
		t.Run(name, func(t *testing.T) {
			problem := twoExamples(name)
			large := problem.Model.Size > mostSmallParameters
			if large && os.Getenv("OPTZOO_TEST_SLOW") == "" {
				t.Skip("set OPTZOO_TEST_SLOW=1 to step the large models")
			}
			for _, optimizer := range bundled() {
				t.Run(optimizer.Name, func(t *testing.T) {
					if !large {
						t.Parallel()
					}
					err := takeFirstStep(t, optimizer.Name, problem)
					if refusal, ok := errors.AsType[*plugin.NotApplicable](err); ok && large && strings.Contains(refusal.Reason, "memory") {
						t.Skip(refusal)
					} else if err != nil {
						t.Error(err)
					}
				})
			}
		})
	}
}

func takeFirstStep(t *testing.T, name string, problem *task.Problem) error {
	config := plugin.Config{Problem: problem, Steps: 1, MemoryLimit: largeModelMemory}
	if name == "soap" {
		config.Steps++ // its first only finds the bases
	}
	session, err := tryStart(t, cmp.Or(brief[name], name), config)
	if err != nil {
		return err
	}
	first := slices.Clone(session.Machine().Params())
	progress, err := session.Run(t.Context(), config.Steps)
	if err != nil {
		return err
	}
	last := session.Machine().Evaluated()
	if largest := kernel.MaxAbs(last); progress.Diverged || !(largest < math.MaxFloat32) {
		t.Errorf("the loss is %g, and the largest weight %g", progress.MeanLoss, largest)
	}
	if slices.Equal(first, last) {
		t.Error("no weight changed")
	}
	return nil
}

func TestAShortageOfMemoryIsNamedBeforeAnyStateIsMade(t *testing.T) {
	// The model takes 10 MB, and each of these optimizers more than 100.
	problem := twoExamples("cifar10-alexnet")
	for _, name := range []string{"kfac", "ekfac", "apo-precond", "soap:shapes=layer", "lbfgs"} {
		lists := 0
		_, err := tryStart(t, name, plugin.Config{
			Problem: problem, Steps: 1, MemoryLimit: 64 << 20, Observe: func(*proto.Commands) { lists++ },
		})
		// The host adds up a list's state before it runs any of it.
		if err == nil || !strings.Contains(err.Error(), "of memory, and has 64 MiB") || lists != 1 {
			t.Errorf("%s: after %d lists of its setup, got %v", name, lists, err)
		}
	}
}
