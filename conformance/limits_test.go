package conformance

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task/model"
)

// A zero gradient ends most inner loops at once. The host checks a loop's limit before its first round.
func TestEveryWholeNumberThatIsAcceptedRuns(t *testing.T) {
	n := network{widths: []int{2, 1}, loss: model.MSE}.drawn(2, 1)
	clear(n.theta)
	for _, y := range n.targets[0] {
		clear(y)
	}
	for _, optimizer := range bundled() {
		for _, h := range optimizer.Hyperparameters {
			if h.Kind != plugin.Int {
				continue
			}
			for _, end := range []float64{h.Range.Low, math.Min(h.Range.High, 1<<53)} {
				spec := fmt.Sprintf("%s:%s=%.0f", optimizer.Name, h.Name, end)
				t.Run(spec, func(t *testing.T) {
					t.Parallel()
					// Only conjugate gradients stop early there, and the whole family has one declaration.
					if optimizer.Plugin == "moreau" && optimizer.Name != "m-adam" && h.Name == "iters" && end > 1 {
						t.Skip("a million rounds take seconds")
					}
					advance(t, start(t, spec, n.config(1)), 1)
				})
			}
		}
	}
}

func TestMoreTilesThanTheHostCanHoldAreRefused(t *testing.T) {
	for _, optimizer := range []string{"shampoo:block=1", "apo-precond:block=1"} {
		_, err := tryStart(t, optimizer, plugin.Config{Problem: twoExamples("mnist-small"), Steps: 1})
		if refusal, ok := errors.AsType[*plugin.NotApplicable](err); !ok || !strings.Contains(refusal.Reason, "block=1") {
			t.Errorf("%s: got %v", optimizer, err)
		}
	}
}

func TestAPOTakesMetaStepsOnAsManyTilesAsItAccepts(t *testing.T) {
	n := network{widths: []int{99, 100}, loss: model.MSE}.drawn(2, 1)
	advance(t, start(t, "apo-precond:block=1,interval=1,lr=1e-4", n.config(1)), 2)
}
