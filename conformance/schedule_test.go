package conformance

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task/model"
)

// shrinkage returns the length of the steps before the step schedule's second drop, long after
// its first, as a share of that of the last steps before the first.
func shrinkage(t *testing.T, optimizer string) float64 {
	const steps, window = 2000, 100
	problem := must(check.Example{
		Input: []int{5}, Layers: []string{"linear:out=3"}, Loss: model.MSE, Rows: 512, Batch: 4,
	}.Problem())
	session := start(t, optimizer+",schedule=step,drop=0.2", plugin.Config{Problem: problem, Steps: steps})
	lengthUpTo := func(end int) (length float64) {
		advance(t, session, end-window-session.Machine().Step())
		for range window {
			length += floats.Norm(nextUpdate(t, session), 2)
		}
		return length
	}
	before := lengthUpTo(steps * 3 / 10)
	return lengthUpTo(steps*6/10) / before
}

// The gradients are mostly the batches' noise, so the steps should shrink as the rate does.
func TestADropInTheScheduleIsNotUndone(t *testing.T) {
	for _, optimizer := range []string{
		"apo-precond:lr=0.03,fsd=3,wsd=1,interval=1,meta_lr=0.01,momentum=0.5",
		"apo-precond:lr=0.03,fsd=3,wsd=1,interval=1,meta_lr=0.01,momentum=0.5,precondition=gradient",
		"kfac:lr=1,clip=1e-5,momentum=0",
		"ekfac:lr=1,clip=1e-5,momentum=0",
	} {
		t.Run(optimizer, func(t *testing.T) {
			t.Parallel()
			kept, undone := shrinkage(t, optimizer), shrinkage(t, optimizer+",adapt_at=scheduled")
			if kept < 0.1 || kept > 0.3 || undone < 0.6 {
				t.Errorf("a drop to 0.2 leaves %.2f of a step, and %.2f when it adapts at the scheduled rate", kept, undone)
			}
		})
	}
}

// A warm-up of four steps starts at a quarter of the rate.
func TestTheScheduleScalesTheWholeStep(t *testing.T) {
	n := network{widths: []int{3, 4, 2}, tanh: true, loss: model.MSE}.drawn(4, 1)
	firstStep := func(optimizer string) []float64 {
		config := n.config(1)
		config.Steps = 4
		return nextUpdate(t, start(t, optimizer, config))
	}
	for _, optimizer := range []string{"m-sgd:lr=3,sigma=0", "moreau-direct:lr=3", "apo-lr:lr=0.3", "apo-precond:lr=0.3", "kfac:lr=1"} {
		checkClose(t, optimizer, firstStep(optimizer+",warmup_share=1"), scaled(0.25, firstStep(optimizer)), 1e-4)
	}
}

// A user's scheduler reaches an optimizer as a factor, which is often 0 at first.
func TestEveryOptimizerFollowsARateFactor(t *testing.T) {
	n := network{widths: []int{3, 4, 2}, tanh: true, loss: model.MSE}.drawn(4, 1)
	config := n.config(1)
	config.Steps = 4
	scaledBy := func(t *testing.T, optimizer string, factors ...float64) (theta []float64) {
		session := start(t, optimizer, config)
		for _, factor := range factors {
			session.ScaleRates(factor)
			if theta = advance(t, session, 1); !session.FollowsRateFactor() {
				t.Fatal("it does not say that it follows the factor")
			}
		}
		if session.IgnoresTotal() == (optimizer == "ademamix") {
			t.Errorf("IgnoresTotal() = %t", session.IgnoresTotal())
		}
		return theta
	}
	for _, optimizer := range bundled() {
		t.Run(optimizer.Name, func(t *testing.T) {
			t.Parallel()
			warmedUp := start(t, optimizer.Name+":warmup_share=1", config)
			first := convert[float64](warmedUp.Machine().Evaluated())
			checkClose(t, "factors of 0", scaledBy(t, optimizer.Name, 0, 0), first, 1e-6)
			checkClose(t, "a warm-up's factors", scaledBy(t, optimizer.Name, 0.25, 0.5, 0.75, 1), advance(t, warmedUp, 4), 1e-6)
			if floats.HasNaN(scaledBy(t, optimizer.Name, 0, 0, 1, 0, 1)) {
				t.Error("a factor of 0 leads to NaN")
			}
		})
	}
}

func TestEveryOptimizerTakesTheUsualSettings(t *testing.T) {
	n := network{widths: []int{3, 4, 2}, tanh: true, loss: model.MSE}.drawn(4, 1)
	for _, optimizer := range bundled() {
		t.Run(optimizer.Name, func(t *testing.T) {
			t.Parallel()
			var seen [][]float64
			for _, settings := range []string{
				"schedule=constant", "schedule=linear", "schedule=linear,min_lr=0.05", "schedule=wsd,decay_share=0.5",
				"warmup_share=0.25", "clip_grad=1e-9",
			} {
				if optimizer.Name == "ppm" && strings.HasPrefix(settings, "clip_grad") {
					continue // it follows no gradient
				}
				config := n.config(1)
				config.Steps = 12
				last := advance(t, start(t, optimizer.Name+":lr=0.1,"+settings, config), config.Steps)
				if slices.ContainsFunc(seen, func(other []float64) bool { return slices.Equal(other, last) }) {
					t.Errorf("%s changes nothing", settings)
				}
				seen = append(seen, last)
			}
		})
	}
}
