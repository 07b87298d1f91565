package check

import (
	"math"
	"math/rand/v2"

	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
)

// Example is a small model with made-up data, which it takes in order.
type Example struct {
	Input       []int
	Layers      []string
	Loss        model.Loss
	Precision   model.Precision
	Rows, Batch int
}

// Problem returns the example's problem, the same each time. Its inputs are
// standard normal draws, and its targets a smooth function of them.
func (e Example) Problem() (*task.Problem, error) {
	network, err := model.New(e.Input, e.Layers, e.Precision)
	if err != nil {
		return nil, err
	}
	random, width := rand.New(rand.NewPCG(1, 2)), network.Inputs
	inputs := make([]float32, e.Rows*width)
	for i := range inputs {
		inputs[i] = float32(random.NormFloat64())
	}
	var targets []float32
	for row := range e.Rows {
		x := inputs[row*width:][:width]
		for k := range e.Loss.TargetWidth(network.Outputs) {
			share := 1 / (1 + math.Exp(float64(x[k%width]-x[(k+1)%width]/2)))
			targets = append(targets, e.target(share, network.Outputs))
		}
	}
	return &task.Problem{
		Task:  &task.Task{Name: "example", Batch: e.Batch, Loss: e.Loss, Precision: e.Precision, Layers: e.Layers},
		Model: network,
		Loss:  e.Loss,
		Train: data.NewSet(inputs, targets, e.Rows),
	}, nil
}

// target turns a number between 0 and 1 into what the loss takes.
func (e Example) target(share float64, outputs int) float32 {
	switch e.Loss {
	case model.CrossEntropy:
		return float32(int(share * float64(outputs)))
	case model.BCE:
		return float32(share)
	default:
		return float32(4*share - 2)
	}
}

var (
	leastSquares = Example{Input: []int{4}, Layers: []string{"linear:out=3"}, Rows: 32, Batch: 32}

	classifier = Example{
		Input:  []int{5},
		Layers: []string{"linear:out=7", "batchnorm", "tanh", "dropout:p=0.2", "linear:out=3"},
		Loss:   model.CrossEntropy, Rows: 40, Batch: 8,
	}

	// With zero weights and no biases, neither layer has a gradient.
	saddle = Example{Input: []int{3}, Layers: []string{"linear:out=4,bias=false", "tanh", "linear:out=2,bias=false"}, Rows: 8, Batch: 4}

	// Its layers are 1×1, tall and wide, and its last batch is a single example.
	oddShapes = Example{
		Input:  []int{1},
		Layers: []string{"linear:out=1,bias=false", "linear:out=17", "tanh", "linear:out=1", "sigmoid", "linear:out=3"},
		Loss:   model.BCE, Rows: 7, Batch: 3,
	}

	// Its one matrix is a column, shared by three stages.
	pendulum = Example{Input: []int{2}, Layers: []string{"pendulum:steps=3"}, Rows: 1, Batch: 1}

	convolutional = Example{
		Input: []int{2, 8, 8},
		Layers: []string{
			"conv:out=3,size=3,pad=1,bias=false", "batchnorm", "relu", "maxpool:size=2",
			"residual:out=3", "residual:out=5,stride=2", "dropout:p=0.2", "globalpool", "flatten", "linear:out=3",
		},
		Loss: model.CrossEntropy, Rows: 16, Batch: 8,
	}
)
