package conformance

import (
	"fmt"
	"testing"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task/model"
)

// For a quadratic with Hessian H, the Moreau gradient is α(I + αH)⁻¹g.
func TestTheMoreauGradientOfAQuadratic(t *testing.T) {
	const alpha = 0.7
	n := network{widths: []int{3, 2}, loss: model.MSE}.drawn(9, 1)
	want := scaled(alpha, solve(alpha, n.fisher(), 1, n.gradient(0)))
	for _, solver := range []string{"inner=bb,iters=25", "inner=bb,iters=25,inner_lr=1e4", "inner=gd,inner_lr=0.1,iters=200"} {
		checkClose(t, solver, n.firstUpdate(t, fmt.Sprintf("moreau-direct:lr=%g,%s", alpha, solver)), want, 1e-4)
	}
}

// On an affine layer, ibp is G(XᵀX + γI)⁻¹. Under mse, F is 2XᵀX / (rows·outputs) for each of its rows.
func TestSolversFindTheRegularizedInverse(t *testing.T) {
	const outputs, gamma = 2, 3
	// Three rows make cg multiply by X twice, and twenty by XᵀX once.
	for _, shape := range []struct{ rows, inputs int }{{20, 3}, {3, 9}} {
		n := network{widths: []int{shape.inputs, outputs}, loss: model.MSE}.drawn(shape.rows, 1)
		want := solve(float64(shape.rows*outputs)/2, n.fisher(), gamma, n.gradient(0))
		for _, solver := range []string{"inner=cg,iters=12", "inner=bb,iters=60"} {
			got := n.firstUpdate(t, fmt.Sprintf("moreau:lr=1,sigma=1,seed=gradient,weight=ibp,gamma=%d,%s", gamma, solver))
			checkClose(t, fmt.Sprint(solver, " on ", shape), got, want, 1e-4)
		}
	}
}

func TestBBAndGDFindOneMinimumOfANonlinearStage(t *testing.T) {
	for _, loss := range losses {
		n := network{widths: []int{3, 4, 3}, tanh: true, loss: loss}.drawn(9, 1)
		want := n.firstUpdate(t, "moreau:lr=1,sigma=1,inner=gd,inner_lr=0.3,iters=100")
		checkClose(t, fmt.Sprint("bb under ", loss), n.firstUpdate(t, "moreau:lr=1,sigma=1,inner=bb,iters=20"), want, 1e-4)
	}
}

func TestMBPTurnsIntoBackPropagation(t *testing.T) {
	config := plugin.Config{Steps: 1, Problem: must(check.Example{
		Input: []int{2, 6, 6},
		Layers: []string{
			"conv:out=3,size=3,pad=1", "batchnorm", "tanh", "residual:out=4,stride=2", "dropout:p=0.2", "flatten", "linear:out=3",
		},
		Loss: model.CrossEntropy, Rows: 8, Batch: 8,
	}.Problem())}
	update := func(optimizer string) []float64 { return nextUpdate(t, start(t, optimizer, config)) }

	gbp := update("moreau:lr=1,sigma=2,seed=gradient,state=gbp,weight=gbp")
	checkClose(t, "gbp", gbp, update("sgd:lr=1"), 1e-6)
	checkClose(t, "one gd step of size 1", update("moreau:lr=1,sigma=2,state=mbp,weight=mbp,inner=gd,inner_lr=1,iters=1"), gbp, 0)
	checkClose(t, "bb at a tiny σ", update("moreau:lr=1,sigma=1e-7,inner=bb,iters=4"), gbp, 1e-4)
	if off := relativeError(update("moreau:lr=1,sigma=2,inner=gd,inner_lr=1,iters=2"), gbp); off < 0.01 {
		t.Errorf("a second gd step changed the update by only %.2g", off)
	}
}
