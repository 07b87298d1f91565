package conformance

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task/model"
)

// weightsOf returns a layer's part of θ, without its bias.
func weightsOf(layer model.Block, theta []float64) (weights []float64) {
	for i, w := range theta[layer.Offset:][:layer.Rows*layer.Cols] {
		if !layer.Bias || i%layer.Cols < layer.Cols-1 {
			weights = append(weights, w)
		}
	}
	return weights
}

func TestHyperballKeepsTheNormOfEachHiddenMatrix(t *testing.T) {
	const steps, eta = 4, 0.01
	problem := generatedTable(model.MSE, 32)
	forEachThatDeclares(t, "hyperball", func(t *testing.T, optimizer *plugin.Optimizer) {
		settings := withDeclared(optimizer, keyValues{"hyperball": "true", "lr": "0.01", "sign_radius": "1", "radius": "1"})
		session := start(t, settings, plugin.Config{Problem: problem, Steps: steps})
		first := convert[float64](session.Machine().Evaluated())
		before, after := advance(t, session, steps-1), advance(t, session, 1)
		for _, layer := range problem.Model.Blocks {
			radius := floats.Norm(weightsOf(layer, first), 2)
			grown := floats.Norm(weightsOf(layer, after), 2) / radius
			if kept := math.Abs(grown-1) < 1e-5; kept != (layer.Role != model.Output) {
				t.Errorf("the norm of the %v layer %s grew by a factor of %g", layer.Role, layer.Name, grown)
			}
			// The part of a step that points off the sphere is lost.
			length := floats.Distance(weightsOf(layer, after), weightsOf(layer, before), 2) / (eta * radius)
			if layer.Role != model.Output && !(length > 0.1 && length < 1.02) {
				t.Errorf("the step of %s is %g times η‖W‖", layer.Name, length)
			}
		}
	})
}

// All batches are the same, so that sgd's step shows the gradient. Muon's matrices are left out: their mask comes before the orthogonalization.
func TestACautiousStepNeverGoesUpTheGradient(t *testing.T) {
	const steps = 15
	problem := generatedTable(model.MSE, 256)
	forEachThatDeclares(t, "cautious", func(t *testing.T, optimizer *plugin.Optimizer) {
		uphill := func(cautious string) (count int) {
			settings := keyValues{"cautious": cautious, "weight_decay": "0", "adam_weight_decay": "0", "lr": "0.03", "adam_lr": "0.03", "d0": "1", "sign_radius": "1", "radius": "1"}
			session := start(t, withDeclared(optimizer, settings), plugin.Config{Problem: problem, Steps: steps})
			theta := advance(t, session, steps-1)
			fromHere := func(params, _ []float32) error {
				copy(params, convert[float32](theta))
				return nil
			}
			g := nextUpdate(t, start(t, "sgd:lr=1", plugin.Config{Problem: problem, Steps: 1, Init: fromHere}))
			delta := nextUpdate(t, session)
			for _, layer := range problem.Model.Blocks {
				if strings.HasSuffix(optimizer.Name, "muon") && layer.Role != model.Output {
					continue
				}
				for i := layer.Offset; i < layer.Offset+layer.Rows*layer.Cols; i++ {
					if delta[i]*g[i] < 0 && math.Abs(g[i]) > 1e-6 {
						count++
					}
				}
			}
			return count
		}
		if plain, cautious := uphill("false"), uphill("true"); plain == 0 || cautious > 0 {
			t.Errorf("%d weights go uphill, and %d with cautious", plain, cautious)
		}
	})
}
