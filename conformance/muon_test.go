package conformance

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/task/model"
)

// Newton–Schulz moves each singular value on its own. Rounds that share one XXᵀ square the
// condition number, so a gradient of low rank is their hardest case.
func TestMuonMapsSingularValuesAtAnyShapeAndRank(t *testing.T) {
	for _, widths := range [][]int{{48, 48}, {150, 40}, {40, 150}} {
		for _, examples := range []int{2, 200} {
			for rounds := 1; rounds <= 5; rounds++ {
				t.Run(fmt.Sprint(widths, examples, rounds), func(t *testing.T) {
					t.Parallel()
					n := network{widths: widths, loss: model.MSE}.drawn(examples, 1)
					weightsOfStep := func(optimizer string) *mat.Dense {
						layer := mat.NewDense(widths[1], widths[0]+1, nextUpdate(t, start(t, optimizer, n.config(1))))
						return mat.DenseCopyOf(layer.Slice(0, widths[1], 0, widths[0]))
					}
					want := newtonSchulz(weightsOfStep("sgd:lr=1"), rounds)
					got := weightsOfStep(fmt.Sprint("muon:lr=1,layers=all,ns_steps=", rounds))
					checkClose(t, "the step", got.RawMatrix().Data, want.RawMatrix().Data, 2e-4)
				})
			}
		}
	}
}

// newtonSchulz is Muon's direction for a gradient, by its singular values.
func newtonSchulz(gradient *mat.Dense, rounds int) *mat.Dense {
	var svd mat.SVD
	svd.Factorize(gradient, mat.SVDThin)
	rows, cols := gradient.Dims()
	values := scaled(1/mat.Norm(gradient, 2), svd.Values(nil))
	for i, x := range values {
		for range rounds {
			x *= 3.4445 + x*x*(-4.7750+2.0315*x*x)
		}
		values[i] = x * math.Sqrt(max(1, float64(rows)/float64(cols)))
	}
	var u, v, direction mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	direction.Product(&u, mat.NewDiagDense(len(values), values), v.T())
	return &direction
}
