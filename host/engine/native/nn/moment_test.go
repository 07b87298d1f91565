package nn

import (
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

// outerSum is scale·Σ aᵢbᵢᵀ over n rows.
func outerSum(scale float64, a, b []float32, n int) []float64 {
	rows, cols := len(a)/n, len(b)/n
	sum := make([]float64, rows*cols)
	for k := range n {
		for i := range rows {
			for j := range cols {
				sum[i*cols+j] += scale * float64(a[k*rows+i]) * float64(b[k*cols+j])
			}
		}
	}
	return sum
}

func checkBlockStatistics(f *fixture) {
	dOutput := f.normal(len(f.forward()))
	f.pass.Backward(dOutput, nil, nil, true)
	gradient, _ := f.backward(dOutput, false)
	f.backward(f.normal(len(dOutput)), false) // must leave the kept signals alone

	for i, block := range f.program.Blocks {
		if !block.Affine() {
			continue
		}
		n, split := f.rows*block.Positions, f.rows/2
		inputs, signals := poisoned(n*block.Cols), poisoned(n*block.Rows)
		for _, part := range [][2]int{{split, f.rows - split}, {0, split}} {
			first, count := part[0], part[1]
			f.pass.LayerInputs(i, first, count, inputs[first*block.Positions*block.Cols:])
			f.pass.LayerSignals(i, first, count, signals[first*block.Positions*block.Rows:])
		}
		want := outerSum(1, signals, inputs, n)
		checkClose(f, "gradient of "+block.Name, gradient[block.Offset:][:len(want)], want, tolerance)

		moment := poisoned(block.Cols * block.Cols)
		f.pass.InputMoment(i, kernel.Dense(moment, block.Cols, block.Cols))
		checkClose(f, "input moment of "+block.Name, moment, outerSum(1/float64(n), inputs, inputs, n), tolerance)
		moment = poisoned(block.Rows * block.Rows)
		f.pass.SignalMoment(i, kernel.Dense(moment, block.Rows, block.Rows))
		checkClose(f, "signal moment of "+block.Name, moment, outerSum(1/float64(n), signals, signals, n), tolerance)
	}
}

func TestInputsAndSignalsGiveGradientAndMoments(t *testing.T) {
	forEachNetwork(t, model.Float32, checkBlockStatistics)
}

func TestMomentsInSeveralChunks(t *testing.T) {
	net := network{input: []int{1, 40, 40}, layers: "conv:out=2,size=3,pad=1 tanh globalpool", rows: 41}
	f := newFixture(t, net, model.Float32, false)
	checkBlockStatistics(f)
	for _, s := range f.pass.work.scratch {
		if patches := net.rows * 40 * 40 * 10; cap(s.data) > patches/2 {
			t.Errorf("a buffer of %d values, for %d of patches", cap(s.data), patches)
		}
	}
}

func TestBlockIndicesAreTheModels(t *testing.T) {
	f := newFixture(t, networks[0], model.Float32, false)
	stage := f.program.Stages[2]
	pass, input := f.program.NewPass(f.pool, 2, 3, 1), f.normal(stage.Inputs)
	pass.Forward(f.params[stage.Offset:][:stage.Size], input, 1, Mode{})
	got := poisoned(stage.Inputs + 1)
	pass.LayerInputs(2, 0, 1, got)
	checkEqual(t, "inputs", got, append(input, 1))
}
