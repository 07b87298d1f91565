// Package nn computes a list of layers on the CPU: its outputs, its derivatives in
// both directions, and its losses.
//
// A [Model] is only a plan: a [layout.Layout], and a short program of fused operations.
// A [Pass] runs some or all of that program on a batch, in a [Workspace], and a
// [Criterion] scores the result.
//
// Activations are float32, row-major [example][height][width][channel], or for a text
// [example][position][channel]. An affine layer's parameters are one row-major matrix,
// out × fan-in, with the bias as a last column. A convolution's columns run (kernel row,
// kernel column, channel).
package nn

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/layout"
	"github.com/optzoo/optzoo/internal/splitmix"
)

// Model is a network's layout, and its program for the CPU. It holds no weights, never changes,
// and may be shared among goroutines. The slices that it returns are its own: don't write to them.
type Model struct {
	layout    layout.Layout
	precision kernel.Precision
	plan      Plan

	nodes      []node
	firstNodes []int         // stage s is nodes[firstNodes[s]:firstNodes[s+1]]
	starts     []initializer // one for each block
}

// Plan is what a model was made from, so that another engine can make the same.
type Plan struct {
	Input      []int // of one example: [features], [channels, height, width], or a text's [context]
	Vocabulary int   // of a text, and otherwise 0
	Layers     []string
}

// Plan returns the model's.
func (m *Model) Plan() Plan { return m.plan }

type (
	// Tensor is an entry of PyTorch's state_dict.
	Tensor = layout.Tensor
	// Block is a run of parameters that a structured optimizer treats as one.
	Block = layout.Block
	// Stage is an affine layer with all that follows it up to the next one, a residual
	// block or a transformer layer likewise, or one time step of the pendulum.
	Stage = layout.Stage
)

// Layout describes the model. The methods below give its fields.
func (m *Model) Layout() *layout.Layout { return &m.layout }

// Size is the number of parameters.
func (m *Model) Size() int { return m.layout.Size }

// BufferSize is the number of running statistics.
func (m *Model) BufferSize() int { return m.layout.BufferSize }

// Inputs is the number of values that one example puts in.
func (m *Model) Inputs() int { return m.layout.Inputs }

// Outputs is the number of values that one example gets out.
func (m *Model) Outputs() int { return m.layout.Outputs }

// Positions is the number of predictions in an example's outputs: a text's context, and otherwise 1.
func (m *Model) Positions() int { return m.layout.Positions() }

// NewCriterion makes a criterion for the model's outputs, to which each position is an example.
func (m *Model) NewCriterion(pool *kernel.Pool, loss Loss) *Criterion {
	return NewCriterion(pool, loss, m.Outputs()/m.Positions())
}

// TargetWidth is the number of targets for one example.
func (m *Model) TargetWidth(loss Loss) int {
	return m.Positions() * loss.TargetWidth(m.Outputs()/m.Positions())
}

// OutputScales holds the factors by which the last layer scales its outputs, or nil.
func (m *Model) OutputScales() []float64 { return m.layout.OutputScales }

// Parameters lists the views of the parameter vector, in PyTorch's order.
func (m *Model) Parameters() []Tensor { return slices.Clip(m.layout.Parameters) }

// Buffers lists the views of the vector of running statistics, in PyTorch's order.
func (m *Model) Buffers() []Tensor { return slices.Clip(m.layout.Buffers) }

// Blocks lists the blocks, which tile the parameter vector in order.
func (m *Model) Blocks() []Block { return slices.Clip(m.layout.Blocks) }

// Stages lists the stages, which tile the parameter vector in order.
func (m *Model) Stages() []Stage { return slices.Clip(m.layout.Stages) }

// Precision is the format to which activations and gradients are rounded.
func (m *Model) Precision() kernel.Precision { return m.precision }

// Init draws first weights from PyTorch's default distributions, and resets the
// running statistics to mean 0 and variance 1.
func (m *Model) Init(seed uint64, params, buffers []float32) {
	const stream = 0x77656967687473 // "weights": apart from other users of the seed
	random := rand.New(rand.NewPCG(splitmix.Mix(seed), stream))
	for i, block := range m.layout.Blocks {
		m.starts[i](random, params[block.Offset:][:block.Rows*block.Cols])
	}
	m.precision.Round(params[:m.layout.Size])
	for pair := range slices.Chunk(m.layout.Buffers, 2) {
		mean, variance := pair[0], pair[1]
		clear(buffers[mean.Offset:variance.Offset])
		kernel.Fill(buffers[variance.Offset:][:variance.Shape[0]], 1)
	}
}

// An initializer writes a block's first weights.
type initializer func(random *rand.Rand, weights []float32)

func constant(value float32) initializer {
	return func(_ *rand.Rand, weights []float32) { kernel.Fill(weights, value) }
}

func gaussian(deviation float64) initializer {
	return func(random *rand.Rand, weights []float32) {
		for i := range weights {
			weights[i] = float32(deviation * random.NormFloat64())
		}
	}
}

// fanInUniform draws from ±1/√fanIn, as PyTorch does for both weights and biases.
func fanInUniform(fanIn int) initializer {
	bound := float32(1 / math.Sqrt(float64(fanIn)))
	return func(random *rand.Rand, weights []float32) {
		for i := range weights {
			weights[i] = bound * (2*random.Float32() - 1)
		}
	}
}
