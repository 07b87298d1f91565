// Package enginetest is the conformance suite that every engine must pass.
package enginetest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/plugin/check"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
)

// Run tests the engines that open makes. Every answer is held to plain arithmetic, or to the engine's other answers.
func Run(t *testing.T, open engine.Opener) {
	for name, check := range map[string]func(*bench){
		"elementwise operations": checkElementwise,
		"views that overlap":     checkOverlappingViews,
		"normal draws":           checkNormal,
		"reductions":             checkReductions,
		"scalars":                checkScalars,
		"watched numbers":        checkWatching,
		"products":               checkProducts,
		"factorizations":         checkFactorizations,
		"lent memory":            checkLending,
		"memory":                 checkMemory,
	} {
		t.Run(name, func(t *testing.T) { check(newBench(t, open, example(t, dense))) })
	}
	t.Run("16 bits", func(t *testing.T) {
		half := dense
		half.Precision = model.BFloat16
		checkRounding(newBench(t, open, example(t, half)))
	})
	for model, problem := range problems(t) {
		for name, check := range map[string]func(*bench){
			"gradient": checkGradient, "tangent": checkTangent, "stages": checkStages, "layers": checkLayers,
			"curvature": checkCurvature, "sampled labels": checkSampledLabels, "evaluation": checkEvaluation,
		} {
			if model != "dropout" || name != "evaluation" { // which drops nothing
				t.Run(model+"/"+name, func(t *testing.T) { check(newBench(t, open, problem)) })
			}
		}
	}
}

func problems(t *testing.T) map[string]*task.Problem {
	return map[string]*task.Problem{
		"dense": example(t, dense), "convolutional": example(t, convolutional), "dropout": example(t, dropping), "text": text(t),
	}
}

const (
	rows        = 6
	arenaFloats = 1 << 22
)

var (
	dense         = check.Example{Input: []int{5}, Layers: []string{"linear:out=7", "tanh", "linear:out=3"}, Loss: model.MSE}
	dropping      = check.Example{Input: []int{5}, Layers: []string{"linear:out=7", "tanh", "dropout:p=0.3", "linear:out=3"}, Loss: model.BCE}
	convolutional = check.Example{
		Input: []int{2, 4, 4}, Layers: []string{"conv:out=3,size=3", "batchnorm", "tanh", "flatten", "linear:out=3"}, Loss: model.CrossEntropy,
	}
)

// bench is an engine with the first weights of a model whose one batch is all its data.
type bench struct {
	*testing.T
	engine.Engine
	problem *task.Problem
	params  engine.Tensor
	random  *rand.Rand
}

func example(t *testing.T, e check.Example) *task.Problem {
	e.Rows, e.Batch = rows, rows
	problem, err := e.Problem()
	if err != nil {
		t.Fatal(err)
	}
	return problem
}

// text is a small transformer, with a block of each kind, on one batch of random tokens.
func text(t *testing.T) *task.Problem {
	layers := []string{
		"embedding:out=6", "transformer:heads=2", "transformer:heads=1,norm=rms,mlp=swiglu,position=rope,qk_norm=true,hidden=7", "linear:out=auto",
	}
	found, err := task.Find("shakespeare-small")
	if err == nil {
		found, err = found.With(task.Overrides{Batch: rows, Layers: layers})
	}
	if err != nil {
		t.Fatal(err)
	}
	problem, err := found.Synthetic()
	if err != nil {
		t.Fatal(err)
	}
	var batch data.Batch
	problem.Batches(1).Fill(0, 0, &batch)
	return problem.WithRows(batch.Inputs, batch.Targets, rows)
}

func newBench(t *testing.T, open engine.Opener, problem *task.Problem) *bench {
	opened, err := open(engine.Config{Problem: problem, Seed: 1, Threads: 2, Arena: make([]float32, arenaFloats)})
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{T: t, Engine: opened, problem: problem, random: rand.New(rand.NewPCG(1, 2))}
	b.params = b.Allocate(b.Layout().Size, 1, true)
	t.Cleanup(func() { _ = opened.Close() })
	weights := b.Map(b.params)
	b.Init(weights, b.Buffers())
	// A table starts so small that a norm after it bends too sharply for a difference to follow.
	for _, block := range b.Layout().Blocks {
		if block.Role == model.Embedding {
			table := weights[block.Offset:][:block.Rows*block.Cols]
			for i := range table {
				table[i] *= 50
			}
		}
	}
	return b
}

// list runs commands as one list.
func (b *bench) list(commands func()) {
	b.Begin()
	defer b.End()
	commands()
}

func (b *bench) blank(rows, cols int) engine.Tensor { return b.Allocate(rows, cols, false) }

// drawn has elements between low and high.
func (b *bench) drawn(rows, cols int, low, high float32) engine.Tensor {
	t := b.blank(rows, cols)
	memory := b.Map(t)
	for i := range memory {
		memory[i] = low + (high-low)*b.random.Float32()
	}
	return t
}

// read copies any view.
func (b *bench) read(t engine.Tensor) *mat.Dense {
	m, memory := mat.NewDense(t.Rows, t.Cols, nil), b.Load(t)
	m.Apply(func(i, j int, _ float64) float64 { return float64(memory[i*t.RowStride+j*t.ColStride]) }, m)
	return m
}

func (b *bench) elements(t engine.Tensor) []float64 { return b.read(t).RawMatrix().Data }

func constant(x float64) engine.Number { return engine.Number{Constant: x} }

func scalar(x engine.Scalar) engine.Number { return engine.Number{Scalar: x, IsScalar: true} }

// rounding is the error that a few dozen operations in float32 may make, as a share of the largest value.
const rounding = 2e-5

func (b *bench) near(what string, got, want []float64, tolerance float64) {
	b.Helper()
	if !(floats.Distance(got, want, math.Inf(1)) <= tolerance*floats.Norm(want, math.Inf(1))) || slices.ContainsFunc(got, math.IsNaN) {
		b.Errorf("%s is %.6g, want %.6g", what, got, want)
	}
}

func (b *bench) equals(what string, got, want mat.Matrix) {
	b.Helper()
	b.near(what, mat.DenseCopyOf(got).RawMatrix().Data, mat.DenseCopyOf(want).RawMatrix().Data, rounding)
}

func product(factors ...mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Product(factors...)
	return &m
}

func scaled(a float64, x mat.Matrix) *mat.Dense {
	var m mat.Dense
	m.Scale(a, x)
	return &m
}
