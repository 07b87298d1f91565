package conformance

import (
	"fmt"
	"testing"

	"github.com/optzoo/optzoo/host/task/model"
)

// In these models each layer's block of the Fisher matrix is exactly a Kronecker
// product, so only the noise of 40,000 sampled labels parts the two updates.
func TestSampledKFACMatchesTheExactFisher(t *testing.T) {
	const rows, repeats = 8, 5000
	for _, n := range []network{
		network{widths: []int{3, 2, 3}, loss: model.MSE}.drawn(rows, 1),
		network{widths: []int{3, 3}, loss: model.BCE}.drawn(rows, 1).withOnlyBiases(),
		network{widths: []int{3, 3}, loss: model.CrossEntropy}.drawn(rows, 1).withOnlyBiases(),
	} {
		var want []float64
		F, g := n.fisher(), n.gradient(0)
		for layer := range len(n.widths) - 1 {
			from := len(want)
			to := from + n.widths[layer+1]*(n.widths[layer]+1)
			want = append(want, solve(1, F.Slice(from, to, from, to), 1e-5, g[from:to])...)
		}
		update := func(optimizer string) []float64 {
			delta := nextUpdate(t, start(t, optimizer+",lr=1,clip=0", n.config(repeats)))
			if n.loss == model.CrossEntropy {
				return n.centred(delta)
			}
			return delta
		}
		checkClose(t, fmt.Sprint("kfac under ", n.loss), update("kfac:damping=1e-8"), want, 0.03)
		checkClose(t, fmt.Sprint("ekfac under ", n.loss), update("ekfac:damping=1e-4"), want, 0.03)
		if off := relativeError(update("kfac:damping=1e-8,fisher=empirical"), want); off < 0.15 {
			t.Errorf("under %v the true labels come within %.2g too, so this model can't tell the two apart", n.loss, off)
		}
	}
}
