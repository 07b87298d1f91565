package nn

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

func TestDeferredGradientsAreThoseOfBackward(t *testing.T) {
	const rows, layers = 7, "linear:out=520 relu linear:out=530 gelu linear:out=510,bias=false tanh linear:out=2"
	random, pool := rand.New(rand.NewPCG(1, 2)), newPool(t, 2)
	for precision, deferrable := range map[kernel.Precision]int{kernel.Float32: 2, kernel.BFloat16: 0} {
		model := mustBuild(t, []int{3}, layers, precision)
		stages := model.Layout().Span(1, len(model.Stages()))
		pass := model.NewPass(pool, 1, len(model.Stages()), rows)
		pass.Forward(normal(random, stages.Size), normal(random, rows*stages.Inputs), rows, Mode{})
		dOutput, want, got := normal(random, rows*model.Outputs()), make([]float32, stages.Size), make([]float32, stages.Size)

		deferred := pass.BackwardDeferring(dOutput, got, nil, false)
		pass.Backward(dOutput, want, nil, false)
		for _, g := range deferred {
			if &g.Result().Data[0] != &got[g.Offset] {
				t.Errorf("a gradient does not begin at its offset, %d", g.Offset)
			}
			pool.FinishRows(g.DeferredOuter, 0, g.Result(), nil)
		}
		if len(deferred) != deferrable || !slices.Equal(got, want) {
			t.Errorf("%v: %d layers were deferred, want %d; the gradients are equal: %v", precision, len(deferred), deferrable, slices.Equal(got, want))
		}
	}
}
