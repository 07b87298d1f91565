package nn

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// withSkip builds activation(layer(x) + x). If apart, the sum has a node of its own, so no kernel can fuse it.
func withSkip(t *testing.T, in shape, layer string, a activation, apart bool) *Model {
	b := newBuilder(in, kernel.Float32)
	x := b.head
	if err := b.addLayer("0", layer); err != nil {
		t.Fatal(err)
	}
	if apart {
		b.emit(step{op: identity{}, out: in})
	}
	b.join(x)
	b.activate(a)
	return b.finish()
}

func TestASkipIsAddedOnceUnderEveryActivation(t *testing.T) {
	const rows = 5
	image := shape{channels: 2, height: 3, width: 3, image: true}
	for layer, in := range map[string]shape{"linear:out=4": flat(4), "conv:out=2,size=3,pad=1": image, "batchnorm": image} {
		for _, a := range []activation{none, relu, tanh, sigmoid} {
			var results [2][]float32
			for i, apart := range []bool{false, true} {
				model, random := withSkip(t, in, layer, a, apart), rand.New(rand.NewPCG(1, 2))
				params, x := normal(random, model.Size()), normal(random, rows*in.size())
				pass := model.NewPass(newPool(t, 1), 0, 1, rows)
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
