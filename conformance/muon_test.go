package conformance

import (
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"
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

// The distance from float32 to the authors' result is their rounding error. Ours is independent of theirs,
// so if it is no larger, it makes that distance at most √2 times as long.
func TestMuonInBFloat16IsAboutAsCloseToTheAuthorsAsInFloat32(t *testing.T) {
	for _, name := range []string{"square", "square-conv"} {
		authors, train := readTensors(filepath.Join(casesFolder, "authors", name+".muon-bfloat16.safetensors")), trainer(t, name)
		distance := func(from map[string][]float64) (norm float64) {
			for key, want := range authors {
				norm = math.Hypot(norm, floats.Distance(from[key], want, 2))
			}
			return norm
		}
		moved := distance(readTensors(firstWeights(name)))
		exact, rounded := distance(readTensors(train(t, "muon")))/moved, distance(readTensors(train(t, "muon:ns_precision=bfloat16")))/moved
		t.Logf("%s: float32 is off by %.2g of the way moved, and bfloat16 by %.2g", name, exact, rounded)
		if !(rounded <= math.Sqrt2*exact) {
			t.Errorf("%s: bfloat16 is too far from the authors' weights", name)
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
