package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

type network struct {
	name   string
	input  []int  // two numbers are a text's context and vocabulary
	layers string // separated by spaces
	rows   int
}

// networks has every layer in every position that the executor treats apart.
var networks = []network{
	{"dense", []int{5}, "linear:out=7 relu linear:out=6,bias=false tanh linear:out=4 sigmoid linear:out=3", 6},
	{"one row", []int{1}, "linear:out=3 tanh linear:out=1", 1},
	{"lone activations", []int{4}, "tanh linear:out=5 relu sigmoid tanh linear:out=8 relu", 5},
	{"dense norm", []int{4}, "batchnorm linear:out=5 batchnorm relu linear:out=4 batchnorm tanh linear:out=3 batchnorm", 7},
	{"dropout", []int{6}, "dropout:p=0.2 linear:out=9 relu dropout:p=0.5 tanh dropout:p=0 linear:out=3", 5},
	{"flatten first", []int{2, 3, 2}, "flatten relu linear:out=3", 4},
	{"lenet", []int{2, 11, 9}, "conv:out=3,size=3 relu maxpool:size=2 conv:out=4,size=2,stride=2,pad=1 tanh flatten linear:out=3", 3},
	{"pools", []int{2, 9, 10}, "maxpool:size=2 conv:out=3,size=1,bias=false relu avgpool:size=2 sigmoid flatten", 3},
	{"strided pools", []int{1, 13, 12}, "conv:out=2,size=2 relu maxpool:size=3,stride=2 avgpool:size=2,stride=1 maxpool:size=1,stride=2 flatten", 2},
	{"overlapping pool first", []int{2, 6, 7}, "maxpool:size=3,stride=1 maxpool:size=2 tanh flatten linear:out=2", 3},
	{"image norm", []int{2, 4, 5}, "conv:out=4,size=3,pad=1 batchnorm relu maxpool:size=2 batchnorm sigmoid globalpool", 4},
	{"resnet", []int{2, 5, 4}, "conv:out=3,size=3,pad=1 residual:out=3 residual:out=4,stride=2 tanh globalpool flatten linear:out=2", 3},
	{"blocks only", []int{3, 1, 1}, "residual:out=3 residual:out=2 residual:out=2", 8},
	{"wide resnet", []int{2, 5, 4}, "residual:out=2,preact=true residual:out=3,stride=2,preact=true,dropout=0.3 relu " +
		"residual:out=3,preact=true,dropout=0.3 batchnorm relu globalpool flatten linear:out=2", 3},
	{"wide blocks only", []int{2, 1, 1}, "residual:out=3,preact=true residual:out=3,preact=true", 8},
	{"rosenbrock", []int{1}, "rosenbrock", 3},
	{"pendulum", []int{2}, "pendulum:steps=12", 3},
	{"dense gelu", []int{5}, "gelu layernorm linear:out=7 gelu layernorm tanh linear:out=3 gelu", 4},
	{"transformer", []int{7, 11}, "embedding:out=6 transformer:heads=3 transformer:heads=1,dropout=0.3 layernorm linear:out=11", 3},
	{"transformer last", []int{3, 2}, "embedding:out=9 tanh dropout:p=0.1 linear:out=5 gelu transformer:heads=5 relu", 2},
	{"one token", []int{1, 1}, "embedding:out=4 transformer:heads=2,dropout=0.1", 3},
	{"tables only", []int{4, 3}, "embedding:out=3", 2},
	{"modern", []int{7, 11}, "embedding:out=10,positions=false transformer:heads=2," + modern + " rmsnorm linear:out=11", 3},
	{"modern parts", []int{3, 4}, "embedding:out=6 transformer:heads=1,position=rope,hidden=5 transformer:heads=2,qk_norm=true,norm=rms " +
		"transformer:heads=6,mlp=swiglu,hidden=7,position=rope,dropout=0.2,init=zero", 2},
	{"dense rmsnorm", []int{5}, "rmsnorm linear:out=7 rmsnorm tanh linear:out=3", 4},
}

const modern = "norm=rms,mlp=swiglu,position=rope,qk_norm=true"

// A fixture is a network at a random point, with a pass of more capacity than its batch.
type fixture struct {
	network
	*testing.T
	program       *Program
	pool          *kernel.Pool
	pass          *Pass
	mode          Mode
	random        *rand.Rand
	params, batch []float32
}

func newPool(tb testing.TB, threads int) *kernel.Pool {
	pool := kernel.NewPool(threads)
	tb.Cleanup(pool.Close)
	return pool
}

func isText(input []int) bool { return len(input) == 2 }

func plan(input []int, layers string, precision model.Precision) (*model.Network, error) {
	if isText(input) {
		return model.NewText(input[0], input[1], strings.Fields(layers), precision)
	}
	return model.New(input, strings.Fields(layers), precision)
}

func mustBuild(tb testing.TB, input []int, layers string, precision model.Precision) *Program {
	tb.Helper()
	network, err := plan(input, layers, precision)
	if err != nil {
		tb.Fatal(err)
	}
	return Compile(network)
}

func newFixture(t *testing.T, net network, precision model.Precision, eval bool) *fixture {
	f := &fixture{network: net, T: t, pool: newPool(t, 2), random: rand.New(rand.NewPCG(1, 2))}
	f.program = mustBuild(t, net.input, net.layers, precision)
	f.pass = f.newPass(net.rows + 2)
	f.params, f.batch = make([]float32, f.program.Size), f.normal(net.rows*f.program.Inputs)
	if isText(net.input) {
		for i := range f.batch {
			f.batch[i] = float32(f.random.IntN(net.input[1]))
		}
	}
	f.mode = Mode{Eval: eval, Buffers: make([]float32, f.program.BufferSize), DropoutSeed: 7}
	f.program.Init(3, f.params, f.mode.Buffers)
	kernel.Axpby(f.params, 1, f.params, 0.1, f.normal(len(f.params)))
	kernel.Axpby(f.mode.Buffers, 1, f.mode.Buffers, 0.1, f.normal(len(f.mode.Buffers)))
	return f
}

// forEachNetwork runs a test in training and in evaluation mode.
func forEachNetwork(t *testing.T, precision model.Precision, test func(f *fixture)) {
	for _, net := range networks {
		t.Run(net.name+"/train", func(t *testing.T) { test(newFixture(t, net, precision, false)) })
		t.Run(net.name+"/eval", func(t *testing.T) { test(newFixture(t, net, precision, true)) })
	}
}

func (f *fixture) newPass(rows int) *Pass {
	return f.program.NewPass(f.pool, 0, len(f.program.Stages), rows)
}

func (f *fixture) normal(n int) []float32 { return normal(f.random, n) }

func (f *fixture) forward() []float32 { return f.pass.Forward(f.params, f.batch, f.rows, f.mode) }

func (f *fixture) backward(dOutput []float32, keepSignals bool) (dParams, dInput []float32) {
	dParams, dInput = poisoned(len(f.params)), poisoned(len(f.batch))
	f.pass.Backward(dOutput, dParams, dInput, keepSignals)
	return dParams, dInput
}

func (f *fixture) jvp(dParams, dInput []float32) []float32 {
	dOutput := poisoned(f.rows * f.program.Outputs)
	f.pass.JVP(dParams, dInput, dOutput)
	return dOutput
}

// expected runs the oracle a step along the tangents, which may be nil.
func (f *fixture) expected(step float64, dParams, dInput []float32) (output, buffers []float64) {
	o := oracle{program: f.program, params: moved(f.params, step, dParams), buffers: widen(f.mode.Buffers), mode: f.mode}
	return o.run(f.input, strings.Fields(f.layers), moved(f.batch, step, dInput)), o.buffers
}

// difference is the oracle's central difference along the tangents.
func (f *fixture) difference(dParams, dInput []float32) []float64 {
	const step = 1e-7
	ahead, _ := f.expected(step, dParams, dInput)
	behind, _ := f.expected(-step, dParams, dInput)
	for i := range ahead {
		ahead[i] = (ahead[i] - behind[i]) / (2 * step)
	}
	return ahead
}

func normal(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

// poisoned is a destination that spoils any result that reads it or leaves it be.
func poisoned(n int) []float32 { return slices.Repeat([]float32{float32(math.NaN())}, n) }

func widen(x []float32) []float64 { return moved(x, 0, nil) }

func moved(x []float32, step float64, direction []float32) []float64 {
	result := make([]float64, len(x))
	for i := range x {
		result[i] = float64(x[i])
		if direction != nil {
			result[i] += step * float64(direction[i])
		}
	}
	return result
}

func dot[A, B float32 | float64](a []A, b []B) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func norm[T float32 | float64](x []T) float64 { return math.Sqrt(dot(x, x)) }

// checkClose holds the largest error to a share of the largest value.
func checkClose[A, B float32 | float64](tb testing.TB, what string, got []A, want []B, tolerance float64) {
	tb.Helper()
	if len(got) != len(want) {
		tb.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	largest := 0.0
	for _, w := range want {
		largest = max(largest, math.Abs(float64(w)))
	}
	for i := range want {
		if near := math.Abs(float64(got[i])-float64(want[i])) <= tolerance*largest; !near {
			tb.Errorf("%s[%d] = %v, want %v (largest %v)", what, i, got[i], want[i], largest)
			return
		}
	}
}

func checkEqual(tb testing.TB, what string, got, want []float32) {
	tb.Helper()
	checkClose(tb, what, got, want, 0)
}

// checkScalar holds an error to a share of the size of the terms that were summed.
func checkScalar(tb testing.TB, what string, got, want, scale float64) {
	tb.Helper()
	if near := math.Abs(got-want) <= 2e-5*scale; !near {
		tb.Errorf("%s = %v, want %v (scale %v)", what, got, want, scale)
	}
}
