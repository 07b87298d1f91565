package conformance

import (
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/optzoo/optzoo/host/task/model"
)

var losses = []model.Loss{model.MSE, model.CrossEntropy, model.BCE}

func TestConjugateGradientsMatchADenseSolve(t *testing.T) {
	for _, loss := range losses {
		n := network{widths: []int{3, 4, 3}, tanh: true, loss: loss}.drawn(9, 1)
		want := scaled(0.5, solve(1, n.fisher(), 0.05, n.gradient(0)))
		for _, name := range []string{"hessian-free", "natural-gradient"} {
			got := n.firstUpdate(t, name+":lr=0.5,damping=0.05,iters=200,tolerance=1e-7")
			checkClose(t, fmt.Sprint(name, " under ", loss), got, want, 1e-4)
		}
	}
}

func TestPPMSolvesAQuadraticExactly(t *testing.T) {
	const fsd, wsd = 2, 0.3
	n := network{widths: []int{3, 2}, loss: model.MSE}.drawn(9, 1)
	got := n.firstUpdate(t, fmt.Sprintf("ppm:fsd=%d,wsd=%g,tolerance=1e-6", fsd, wsd))
	checkClose(t, "the proximal step", got, solve(1+fsd, n.fisher(), wsd, n.gradient(0)), 1e-4)
}

// The gap between the two steps is of the order of the curvature over wsd.
func TestPPMNearsSGDAsWSDGrows(t *testing.T) {
	n := network{widths: []int{3, 4, 3}, tanh: true, loss: model.CrossEntropy}.drawn(9, 1)
	var gaps []float64
	for _, wsd := range []float64{10, 100, 1000} {
		ppm := n.firstUpdate(t, fmt.Sprintf("ppm:fsd=1,wsd=%g,tolerance=1e-5", wsd))
		gaps = append(gaps, relativeError(ppm, n.firstUpdate(t, fmt.Sprint("sgd:lr=", 1/wsd))))
	}
	if !(gaps[1] < gaps[0]/5 && gaps[2] < gaps[1]/5 && gaps[2] < 0.005) {
		t.Errorf("as wsd grows tenfold, the gaps are %.2g", gaps)
	}
}

// APO and ppm share Q. Under one dropout mask, D's gradient vanishes as θ′ nears θ; under two, it would swamp J's.
func TestTheDiscrepancyUsesOneDropoutMaskAtBothWeights(t *testing.T) {
	config := network{widths: []int{3, 4, 3}, tanh: true, loss: model.MSE}.drawn(9, 1).config(1)
	problem := config.Problem
	problem.Task.Layers = slices.Insert(problem.Task.Layers, 2, "dropout:p=0.5")
	problem.Model = must(model.New([]int{3}, problem.Task.Layers, 0))
	got := nextUpdate(t, start(t, "ppm:fsd=3,wsd=1e4,tolerance=1e-5", config))
	checkClose(t, "a short proximal step", got, nextUpdate(t, start(t, "sgd:lr=1e-4", config)), 0.01)
}

// fittedUpdates trains apo-precond's P while θ stands still. It returns the next
// update on each batch, Pg. With fsd = 1000, J's own curvature is a thousandth of
// Q's, so J is as good as linearized, and θ barely moves.
func fittedUpdates(t *testing.T, n network, wsd float64) (updates [][]float64) {
	warmup := 1500 * len(n.targets)
	session := start(t, fmt.Sprintf(
		"apo-precond:fsd=1000,wsd=%g,lr=1e-3,momentum=0,interval=1,meta_lr=3e-3,meta_eps=1e-4,warmup=%d,warmup_lr=0", wsd, warmup,
	), n.config(1))
	advance(t, session, warmup)
	for range n.targets {
		copy(session.Machine().Params(), convert[float32](n.theta))
		updates = append(updates, nextUpdate(t, session))
	}
	return updates
}

// A layer with one output is a single row, for which P is a full matrix. The batches' gradients span its space.
func TestAFullPreconditionerReachesTheDampedInverseFisher(t *testing.T) {
	const wsd = 500
	n := network{widths: []int{3, 1}, loss: model.MSE}.withSpanningGradients()
	for batch, got := range fittedUpdates(t, n, wsd) {
		checkClose(t, fmt.Sprint("Pg on batch ", batch), got, solve(1000, n.fisher(), wsd, n.gradient(batch)), 0.01)
	}
}

// Here F = A⊗S exactly, so that F⁻¹g is the KFAC update S⁻¹GA⁻¹.
func TestTheStructuredPreconditionerReachesTheKFACUpdate(t *testing.T) {
	n := network{widths: []int{2, 3}, loss: model.CrossEntropy}.withSpanningGradients().withOnlyBiases()
	for batch, got := range fittedUpdates(t, n, 0) {
		want := solve(1000, n.fisher(), 1e-3, n.gradient(batch))
		checkClose(t, fmt.Sprint("Pg on batch ", batch), n.centred(got), n.centred(want), 0.01)
	}
}

// withSpanningGradients draws more batches than a tiny layer has directions.
func (n network) withSpanningGradients() network { return n.drawn(8, 12) }

// centred takes the mean row out of a single layer's update. Softmax is blind to it, so F leaves it open.
func (n network) centred(update []float64) []float64 {
	update = slices.Clone(update)
	mean := make([]float64, n.widths[0]+1)
	for row := range slices.Chunk(update, len(mean)) {
		floats.AddScaled(mean, 1/float64(n.outputs()), row)
	}
	for row := range slices.Chunk(update, len(mean)) {
		floats.Sub(row, mean)
	}
	return update
}
