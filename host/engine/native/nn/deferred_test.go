package nn

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
)

func TestDeferredGradientsAreThoseOfBackward(t *testing.T) {
	const rows, layers = 7, "linear:out=520 relu linear:out=530 gelu linear:out=510,bias=false tanh linear:out=2"
	random, pool := rand.New(rand.NewPCG(1, 2)), newPool(t, 2)
	for precision, deferrable := range map[model.Precision]int{model.Float32: 2, model.BFloat16: 0} {
		program := mustBuild(t, []int{3}, layers, precision)
		stages := program.Span(1, len(program.Stages))
		pass := program.NewPass(pool, 1, len(program.Stages), rows)
		pass.Forward(normal(random, stages.Size), normal(random, rows*stages.Inputs), rows, Mode{})
		dOutput, want, got := normal(random, rows*program.Outputs), make([]float32, stages.Size), make([]float32, stages.Size)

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
