package nn

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
)

const tolerance = 2e-5

// allocationRuns is more than 1 because the count is the whole process's, and the
// runtime allocates now and then. One allocation in every step still counts as 1.
const allocationRuns = 8

func TestForwardMatchesOracle(t *testing.T) {
	forEachNetwork(t, model.Float32, func(f *fixture) {
		for _, f.mode.Track = range []bool{false, true} {
			output, buffers := f.expected(0, nil, nil)
			checkClose(f, "output", f.forward(), output, tolerance)
			checkClose(f, "running statistics", f.mode.Buffers, buffers, tolerance)
		}
	})
}

// only keeps the part of a vector that lies in one block.
func only(block model.Block, x []float32) []float32 {
	part := make([]float32, len(x))
	copy(part[block.Offset:][:block.Rows*block.Cols], x[block.Offset:])
	return part
}

func TestDerivativesMatchFiniteDifferences(t *testing.T) {
	forEachNetwork(t, model.Float32, func(f *fixture) {
		dOutput := f.normal(len(f.forward()))
		paramsGradient, inputGradient := f.backward(dOutput, false)
		if norm(paramsGradient) == 0 {
			f.Fatal("every unit is dead, so this network tests nothing")
		}

		dParams, dInput := f.normal(len(f.params)), f.normal(len(f.batch))
		checkClose(f, "JVP of both", f.jvp(dParams, dInput), f.difference(dParams, dInput), tolerance)
		checkClose(f, "JVP of parameters", f.jvp(dParams, nil), f.difference(dParams, nil), tolerance)
		checkEqual(f, "JVP of nothing", f.jvp(nil, nil), make([]float32, len(dOutput)))

		slope := f.difference(nil, dInput)
		checkClose(f, "JVP of input", f.jvp(nil, dInput), slope, tolerance)
		checkScalar(f, "input's gradient", dot(inputGradient, dInput), dot(slope, dOutput), norm(slope)*norm(dOutput))
		for _, block := range f.program.Blocks {
			direction := only(block, dParams)
			want := dot(f.difference(direction, nil), dOutput)
			checkScalar(f, "gradient of "+block.Name, dot(paramsGradient, direction), want, norm(paramsGradient))
		}
	})
}

// large has layers wide enough for their elementwise work to be spread over the pool.
var large = network{"large", []int{4, 12, 12},
	"sigmoid dropout:p=0.3 residual:out=4,preact=true relu flatten linear:out=8 tanh linear:out=600 tanh", 120}

// largeText likewise, with more positions than one band of attention.
var largeText = network{"large text", []int{131, 9},
	"embedding:out=36 gelu transformer:heads=4,dropout=0.1 transformer:heads=2," + modern + " layernorm linear:out=9", 15}

func TestJVPIsAdjointOfBackward(t *testing.T) {
	test := func(f *fixture) {
		dOutput, dParams, dInput := f.normal(len(f.forward())), f.normal(len(f.params)), f.normal(len(f.batch))
		paramsGradient, inputGradient := f.backward(dOutput, false)
		tangent := f.jvp(dParams, dInput)
		pulled := dot(paramsGradient, dParams) + dot(inputGradient, dInput)
		checkScalar(f, "⟨Jᵀu, v⟩", pulled, dot(tangent, dOutput), 10*norm(tangent))
	}
	forEachNetwork(t, model.Float32, test)
	test(newFixture(t, large, model.Float32, false))
	test(newFixture(t, largeText, model.Float32, false))
}

func TestThreadCountChangesOnlyRounding(t *testing.T) {
	checkThreadCounts(t, large)
	checkThreadCounts(t, largeText)
}

func checkThreadCounts(t *testing.T, net network) {
	f := newFixture(t, net, model.Float32, false)
	output := f.forward()
	paramsGradient, inputGradient := f.backward(output, false)
	for _, threads := range []int{1, 3} {
		f.pool = newPool(t, threads)
		f.pass = f.newPass(f.rows)
		checkClose(t, "output", f.forward(), output, tolerance)
		dParams, dInput := f.backward(output, false)
		checkClose(t, "dParams", dParams, paramsGradient, tolerance)
		checkClose(t, "dInput", dInput, inputGradient, tolerance)
	}
}

func TestCallsRepeatAndInterleave(t *testing.T) {
	forEachNetwork(t, model.Float32, func(f *fixture) {
		output := f.forward()
		dOutput, dParams, dInput := f.normal(len(output)), f.normal(len(f.params)), f.normal(len(f.batch))
		readOnly := func() []float32 {
			return slices.Concat(output, dOutput, dParams, dInput, f.params, f.batch, f.mode.Buffers)
		}
		before := readOnly()
		paramsGradient, inputGradient := f.backward(dOutput, false)
		tangent := f.jvp(dParams, dInput)

		other := f.newPass(f.rows)
		other.Backward(other.Forward(dParams, dInput, f.rows, f.mode), poisoned(len(dParams)), nil, true)
		f.pass.Backward(f.normal(len(output)), nil, nil, true)

		again := poisoned(len(dParams))
		f.pass.Backward(dOutput, again, nil, false)
		checkEqual(f, "dParams alone", again, paramsGradient)
		checkEqual(f, "second JVP", f.jvp(dParams, dInput), tangent)
		again = poisoned(len(dInput))
		f.pass.Backward(dOutput, nil, again, true)
		checkEqual(f, "dInput alone", again, inputGradient)

		checkEqual(f, "operands", readOnly(), before)
		if slices.ContainsFunc(f.pass.work.scratch, func(s scratch) bool { return s.taken }) {
			f.Error("a buffer was never given back to the workspace")
		}
	})
}

func TestStagesComposeToTheWhole(t *testing.T) {
	test := func(f *fixture) {
		f.mode.Track = true
		stageMode := f.mode
		stageMode.Buffers = slices.Clone(f.mode.Buffers)
		output := f.forward()
		dOutput, dParams := f.normal(len(output)), f.normal(len(f.params))
		paramsGradient, inputGradient := f.backward(dOutput, false)

		var passes []*Pass
		shared := NewWorkspace(f.pool)
		x, tangent := f.batch, []float32(nil)
		for i, stage := range f.program.Stages {
			passes = append(passes, shared.NewPass(f.program, i, i+1, f.rows))
			x = passes[i].Forward(f.params[stage.Offset:][:stage.Size], x, f.rows, stageMode)
			next := poisoned(f.rows * stage.Outputs)
			passes[i].JVP(dParams[stage.Offset:][:stage.Size], tangent, next)
			tangent = next
		}
		checkEqual(f, "output", x, output)
		checkEqual(f, "tangent", tangent, f.jvp(dParams, nil))
		checkEqual(f, "running statistics", stageMode.Buffers, f.mode.Buffers)

		gradient := poisoned(len(f.params))
		for i, stage := range slices.Backward(f.program.Stages) {
			dInput := poisoned(f.rows * stage.Inputs)
			passes[i].Backward(dOutput, gradient[stage.Offset:][:stage.Size], dInput, true)
			dOutput = dInput
		}
		checkEqual(f, "dParams", gradient, paramsGradient)
		checkEqual(f, "dInput", dOutput, inputGradient)
	}
	forEachNetwork(t, model.Float32, test)
	forEachNetwork(t, model.BFloat16, test)
}

func TestBatchSizeMayChangeBetweenCalls(t *testing.T) {
	forEachNetwork(t, model.Float32, func(f *fixture) {
		output := slices.Clone(f.forward())
		gradient, _ := f.backward(output, true)
		for _, rows := range []int{f.rows + 2, 1} {
			other := f.pass.Forward(f.params, f.normal(rows*f.program.Inputs), rows, f.mode)
			f.pass.Backward(other, poisoned(len(f.params)), nil, true)
		}
		checkEqual(f, "output", f.forward(), output)
		again, _ := f.backward(output, true)
		checkEqual(f, "gradient", again, gradient)
	})
}

func TestOutputOnlyKeepsNothingUntilAsked(t *testing.T) {
	forEachNetwork(t, model.Float32, func(f *fixture) {
		f.mode.Track = true
		start := slices.Clone(f.mode.Buffers)
		output := f.forward()
		gradient, _ := f.backward(output, false)
		tracked := f.mode.Buffers

		f.pass, f.mode.OutputOnly, f.mode.Buffers = f.newPass(f.rows), !f.mode.Eval, start
		checkEqual(f, "output", f.forward(), output)
		for _, frame := range f.pass.frames[:len(f.pass.frames)-1] {
			if frame.activations != nil {
				f.Errorf("node %d kept its activations", frame.index)
			}
		}
		late, _ := f.backward(output, false)
		checkEqual(f, "gradient", late, gradient)
		checkEqual(f, "running statistics", f.mode.Buffers, tracked)
	})
}

func TestSixteenBitsRoundWhatIsStored(t *testing.T) {
	for _, precision := range []model.Precision{model.Float16, model.BFloat16} {
		forEachNetwork(t, precision, func(f *fixture) {
			output := f.forward()
			dParams, dInput := f.backward(f.normal(len(output)), true)
			stored := map[string][]float32{"dParams": dParams, "dInput": dInput, "tangent": f.jvp(f.params, nil)}
			for _, frame := range f.pass.frames {
				stored["activations"] = slices.Concat(stored["activations"], frame.x, frame.y)
			}
			for _, m := range f.pass.matrices {
				stored["signals"] = append(stored["signals"], m.signals...)
			}
			for what, values := range stored {
				rounded := slices.Clone(values)
				kernel.Round(precision, rounded)
				checkEqual(f, what, values, rounded)
			}
			exact, _ := f.expected(0, nil, nil)
			checkClose(f, "output", output, exact, map[model.Precision]float64{model.Float16: 0.01, model.BFloat16: 0.08}[precision])
		})
	}
}

func TestSteadyStepsAllocateNothing(t *testing.T) {
	test := func(f *fixture) {
		dParams, dInput, tangent := slices.Clone(f.params), slices.Clone(f.batch), poisoned(f.rows*f.program.Outputs)
		moment := make([]float32, 600*600)
		allocations := testing.AllocsPerRun(allocationRuns, func() {
			f.pass.Backward(f.forward(), dParams, dInput, true)
			f.pass.JVP(dParams, dInput, tangent)
			for i, block := range f.program.Blocks {
				if block.Affine() {
					f.pass.InputMoment(i, kernel.Dense(moment, block.Cols, block.Cols))
					f.pass.SignalMoment(i, kernel.Dense(moment, block.Rows, block.Rows))
				}
			}
		})
		if allocations > 0 {
			f.Errorf("%v allocations", allocations)
		}
	}
	forEachNetwork(t, model.Float16, test)
	test(newFixture(t, large, model.Float32, false))

	// On a busy machine, a thread may come to its first head only after some steps. So each first takes a step alone.
	f := newFixture(t, largeText, model.Float32, false)
	for worker := range f.pool.Threads() {
		alone := *f
		alone.pool = f.pool.Worker(worker)
		alone.pass = alone.newPass(f.rows)
		alone.jvp(alone.backward(alone.forward(), true))
	}
	test(f)
}

func TestDropoutMasks(t *testing.T) {
	const width, p = 20000, 0.3
	program := mustBuild(t, []int{width}, "dropout:p=0.3 dropout:p=0.3 linear:out=1", model.Float32)
	pass := program.NewPass(newPool(t, 2), 0, 1, 1)
	ones := slices.Repeat([]float32{1}, width+1)
	mask := func(seed uint64, layer int) []float32 {
		pass.Forward(ones, ones, 1, Mode{DropoutSeed: seed})
		return slices.Clone(pass.frames[layer].y)
	}
	// Each of these has mean 1 only if the masks are independent.
	for what, sum := range map[string]float64{
		"one mask":   dot(mask(1, 0), ones),
		"two layers": dot(mask(1, 1), ones),
		"two seeds":  dot(mask(1, 0), mask(2, 0)),
		"neighbours": dot(mask(1, 0)[1:], mask(1, 0)),
	} {
		if math.Abs(sum/width-1) > 0.03 {
			t.Errorf("%s: mean %v, want 1", what, sum/width)
		}
	}
	checkClose(t, "kept value", []float32{slices.Max(mask(1, 0))}, []float64{1 / (1 - p)}, 1e-6)
}

func TestBatchNormOfOneValueKeepsItsVariance(t *testing.T) {
	f := newFixture(t, network{input: []int{1}, layers: "batchnorm", rows: 1}, model.Float32, false)
	f.mode.Track = true
	variance := f.mode.Buffers[1]
	checkClose(t, "output", f.forward(), f.params[1:], 1e-3)
	checkEqual(t, "running variance", f.mode.Buffers[1:], []float32{variance})
}

func TestToyCostsAtTheStart(t *testing.T) {
	for layers, want := range map[string]float64{"rosenbrock": 625, "pendulum:steps=50": math.Pi * math.Pi} {
		program, pool := mustBuild(t, []int{2}, layers, model.Float32), newPool(t, 1)
		params, zeros := poisoned(program.Size), []float32{0, 0}
		program.Init(0, params, nil)
		output := program.NewPass(pool, 0, len(program.Stages), 1).Forward(params, zeros, 1, Mode{})
		checkScalar(t, layers, NewCriterion(pool, model.MSE, 2).Value(output, zeros, nil), want, want)
	}
}

func TestMisusePanicsWithItsCause(t *testing.T) {
	program, pool, values := mustBuild(t, []int{2}, "pendulum:steps=2", 0), newPool(t, 1), make([]float32, 8)
	ran := func(to int) *Pass {
		pass := program.NewPass(pool, 0, to, 1)
		pass.Forward(values, values, 1, Mode{})
		return pass
	}
	for want, misuse := range map[string]func(){
		"stages [1, 1) of 2":  func() { program.NewPass(pool, 1, 1, 1) },
		"2 rows":              func() { ran(2).Forward(values, values, 2, Mode{}) },
		"before any Forward":  func() { program.NewPass(pool, 0, 1, 1).JVP(nil, nil, values) },
		"wholly inside":       func() { ran(1).LayerInputs(0, 0, 1, values) },
		"before any Backward": func() { ran(2).LayerSignals(0, 0, 1, values) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s", got)
				}
			}()
			misuse()
		})
	}
}
