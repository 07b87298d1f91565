package nn

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
)

// withSkip builds activation(layer(x) + x). If apart, the sum has a node of its own, so no kernel can fuse it.
func withSkip(t *testing.T, input []int, layer string, a model.Activation, apart bool) *Program {
	network := mustBuild(t, input, layer+" flatten", model.Float32).Network
	nodes := network.Nodes[:1]
	if apart {
		nodes = append(nodes, model.Node{Op: model.Identity{}, Input: 0, Inputs: network.Outputs, Outputs: network.Outputs})
	}
	last := &nodes[len(nodes)-1]
	last.Skip, last.Activation = model.NetworkInput, a
	network.Nodes, network.FirstNodes = nodes, []int{0, len(nodes)}
	return Compile(network)
}

func TestASkipIsAddedOnceUnderEveryActivation(t *testing.T) {
	const rows = 5
	image := []int{2, 3, 3}
	for layer, in := range map[string][]int{"linear:out=4": {4}, "conv:out=2,size=3,pad=1": image, "batchnorm": image} {
		for _, a := range []model.Activation{model.NoActivation, model.ReLU, model.Tanh, model.Sigmoid} {
			var results [2][]float32
			for i, apart := range []bool{false, true} {
				program, random := withSkip(t, in, layer, a, apart), rand.New(rand.NewPCG(1, 2))
				params, x := normal(random, program.Size), normal(random, rows*program.Inputs)
				pass := program.NewPass(newPool(t, 1), 0, 1, rows)
				y := pass.Forward(params, x, rows, Mode{})
				dParams, dx, dy := poisoned(len(params)), poisoned(len(x)), poisoned(len(y))
				pass.Backward(normal(random, len(y)), dParams, dx, false)
				pass.JVP(normal(random, len(params)), normal(random, len(x)), dy)
				results[i] = slices.Concat(y, dParams, dx, dy)
			}
			checkClose(t, fmt.Sprintf("%s under activation %d", layer, a), results[0], results[1], tolerance)
		}
	}
}
