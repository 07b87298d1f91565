package conformance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/optzoo/optzoo/host/plugin"
	"github.com/optzoo/optzoo/host/task"
	"github.com/optzoo/optzoo/host/task/data"
	"github.com/optzoo/optzoo/host/task/model"
)

// network is a tiny dense model, written again in float64 and without the host, for closed forms to be worked out on.
type network struct {
	widths []int // of the input, and of each layer
	tanh   bool  // between layers
	loss   model.Loss

	theta  []float64
	inputs [][]float64
	// targets has a row for each input, for each batch. For cross-entropy it is one-hot.
	targets [][][]float64
}

// drawn gives the network seeded weights, and batches that share their inputs and differ in their targets.
func (n network) drawn(rows, batches int) network {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(count int, scale float64) []float64 {
		values := make([]float64, count)
		for i := range values {
			values[i] = float64(float32(scale * random.NormFloat64()))
		}
		return values
	}
	for layer := range len(n.widths) - 1 {
		n.theta = append(n.theta, draw(n.widths[layer+1]*(n.widths[layer]+1), 0.6)...)
	}
	for range rows {
		// Summed draws are correlated, so that no factor is near the identity.
		n.inputs = append(n.inputs, floats.CumSum(make([]float64, n.widths[0]), draw(n.widths[0], 1)))
	}
	n.targets = make([][][]float64, batches)
	for batch := range batches {
		for range rows {
			y := draw(n.outputs(), 1)
			if class := floats.MaxIdx(y); n.loss != model.MSE {
				clear(y)
				y[class] = 1
			}
			n.targets[batch] = append(n.targets[batch], y)
		}
	}
	return n
}

// withOnlyBiases zeroes a single layer's weights. Every example then has the same
// curvature in its outputs, which is KFAC's assumption of independence.
func (n network) withOnlyBiases() network {
	n.theta = slices.Clone(n.theta)
	for row := range slices.Chunk(n.theta, n.widths[0]+1) {
		clear(row[:n.widths[0]])
	}
	return n
}

func (n network) outputs() int { return n.widths[len(n.widths)-1] }

// config is the same problem for the host, with each example repeated in its batch.
func (n network) config(repeats int) plugin.Config {
	var layers []string
	for i, width := range n.widths[1:] {
		if i > 0 && n.tanh {
			layers = append(layers, "tanh")
		}
		layers = append(layers, fmt.Sprint("linear:out=", width))
	}
	var inputs, targets []float64
	for _, batch := range n.targets {
		for row, y := range slices.Repeat(batch, repeats) {
			if n.loss == model.CrossEntropy {
				y = []float64{float64(floats.MaxIdx(y))}
			}
			inputs, targets = append(inputs, n.inputs[row%len(batch)]...), append(targets, y...)
		}
	}
	rows := len(n.inputs) * repeats
	return plugin.Config{
		Problem: &task.Problem{
			Task:  &task.Task{Name: "network", Batch: rows, Loss: n.loss, Layers: layers},
			Model: must(model.New(n.widths[:1], layers, 0)),
			Loss:  n.loss,
			Train: data.NewSet(convert[float32](inputs), convert[float32](targets), rows*len(n.targets)),
		},
		Steps: 1 << 20,
		Init: func(params, _ []float32) error {
			copy(params, convert[float32](n.theta))
			return nil
		},
	}
}

func (n network) forward(theta, x []float64) []float64 {
	for i, width := range n.widths[1:] {
		a := append(slices.Clone(x), 1)
		x = make([]float64, width)
		for unit := range x {
			x[unit], theta = floats.Dot(theta[:len(a)], a), theta[len(a):]
			if n.tanh && i < len(n.widths)-2 {
				x[unit] = math.Tanh(x[unit])
			}
		}
	}
	return x
}

func (n network) exampleLoss(out, y []float64) (loss float64) {
	switch n.loss {
	case model.MSE:
		return math.Pow(floats.Distance(out, y, 2), 2) / float64(len(out))
	case model.CrossEntropy:
		return floats.LogSumExp(out) - floats.Dot(out, y)
	}
	for _, logit := range out {
		loss += math.Log1p(math.Exp(logit))
	}
	return loss - floats.Dot(out, y)
}

// gradient is that of a batch's mean loss, by finite differences.
func (n network) gradient(batch int) []float64 {
	return fd.Gradient(nil, func(theta []float64) (loss float64) {
		for row, x := range n.inputs {
			loss += n.exampleLoss(n.forward(theta, x), n.targets[batch][row]) / float64(len(n.inputs))
		}
		return loss
	}, n.theta, &fd.Settings{Formula: fd.Central})
}

// fisher is the mean of JᵀHJ, by finite differences. For these losses it is the Gauss-Newton matrix too.
func (n network) fisher() *mat.Dense {
	size := len(n.theta)
	sum := mat.NewDense(size, size, nil)
	for row, x := range n.inputs {
		J, H := mat.NewDense(n.outputs(), size, nil), mat.NewSymDense(n.outputs(), nil)
		fd.Jacobian(J, func(out, theta []float64) { copy(out, n.forward(theta, x)) }, n.theta, &fd.JacobianSettings{Formula: fd.Central})
		fd.Hessian(H, func(out []float64) float64 { return n.exampleLoss(out, n.targets[0][row]) },
			n.forward(n.theta, x), &fd.Settings{Formula: fd.Central, Step: 1e-4})
		var term mat.Dense
		term.Product(J.T(), H, J)
		sum.Add(sum, &term)
	}
	sum.Scale(1/float64(len(n.inputs)), sum)
	return sum
}

// solve returns (a·M + b·I)⁻¹g.
func solve(a float64, M mat.Matrix, b float64, g []float64) []float64 {
	var system mat.Dense
	system.Scale(a, M)
	for i := range g {
		system.Set(i, i, system.At(i, i)+b)
	}
	var x mat.VecDense
	if err := x.SolveVec(&system, mat.NewVecDense(len(g), g)); err != nil {
		panic(err)
	}
	return x.RawVector().Data
}

// firstUpdate returns the Δ of an optimizer's first step.
func (n network) firstUpdate(t *testing.T, optimizer string) []float64 {
	t.Helper()
	return nextUpdate(t, start(t, optimizer, n.config(1)))
}
