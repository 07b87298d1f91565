package nn

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/task/model"
)

// mixedProduct is a·b in float64, of factors that are rounded to bfloat16.
func mixedProduct(a, b mat.Matrix) *mat.Dense {
	var x, y, product mat.Dense
	round := func(_, _ int, v float64) float64 { return float64(model.BFloat16.Nearest(float32(v))) }
	x.Apply(round, a)
	y.Apply(round, b)
	product.Mul(&x, &y)
	return &product
}

// mixedPerceptron is the definition of dense layers with tanh after each. It returns the gradients of ⟨output, dOutput⟩.
func mixedPerceptron(params []float64, x, dOutput *mat.Dense, widths []int) (dParams []float64, dx *mat.Dense) {
	if len(widths) == 0 {
		return nil, dOutput
	}
	rows, in := x.Dims()
	out := widths[0]
	layer := mat.NewDense(out, in+1, params[:out*(in+1)])
	w := layer.Slice(0, out, 0, in)
	y := mixedProduct(x, w.T())
	y.Apply(func(_, j int, v float64) float64 { return math.Tanh(v + layer.At(j, in)) }, y)

	later, dy := mixedPerceptron(params[out*(in+1):], y, dOutput, widths[1:])
	dz := mat.NewDense(rows, out, nil)
	dz.Apply(func(i, j int, v float64) float64 { return v * (1 - y.At(i, j)*y.At(i, j)) }, dy)
	dw := mixedProduct(dz.T(), x)
	for j := range out {
		dParams = append(append(dParams, dw.RawRowView(j)...), mat.Sum(dz.ColView(j)))
	}
	return append(dParams, later...), mixedProduct(dz, w)
}

func distance(got, want []float64) float64 { return floats.Distance(got, want, 2) / norm(want) }

// A value that lies at a tie may round either way, so this bounds the whole error. float32 must fail the same bound.
func TestMixedGradientsAreThoseOfRoundedFactors(t *testing.T) {
	const bound = 1e-4
	net := network{"dense", []int{37}, "linear:out=70 tanh linear:out=33 tanh linear:out=5 tanh", 19}
	for _, precision := range []model.Precision{model.Mixed, model.Float32} {
		f := newFixture(t, net, precision, false)
		dOutput := f.normal(len(f.forward()))
		dParams, dInput := f.backward(dOutput, false)
		wantParams, wantInput := mixedPerceptron(widen(f.params),
			mat.NewDense(net.rows, 37, widen(f.batch)), mat.NewDense(net.rows, 5, widen(dOutput)), []int{70, 33, 5})
		worst := max(distance(widen(dParams), wantParams), distance(widen(dInput), wantInput.RawMatrix().Data))
		if worst < bound != (precision == model.Mixed) {
			t.Errorf("%v is %v from the definition", precision, worst)
		}
	}
}

func TestMixedPrecisionRoundsOnlyInProducts(t *testing.T) {
	for _, net := range networks {
		t.Run(net.name, func(t *testing.T) {
			results := func(f *fixture) [][]float32 {
				output := slices.Clone(f.forward())
				dParams, _ := f.backward(f.normal(len(output)), false)
				return [][]float32{output, dParams, f.jvp(f.normal(len(f.params)), nil)}
			}
			f := newFixture(t, net, model.Mixed, true)
			multiplies := slices.ContainsFunc(f.program.nodes, func(n node) bool {
				switch n.op.(type) {
				case linear, convolution:
					return true
				}
				return false
			})
			exact := results(newFixture(t, net, model.Float32, true))
			for i, got := range results(f) {
				if gap := distance(widen(got), widen(exact[i])); gap > 0 != multiplies || gap > 0.05 {
					t.Errorf("result %d is %v from float32's", i, gap)
				}
			}
		})
	}
}
