// Package model describes a model as data, apart from any way of computing it.
//
// Every model has a [Layout]: where its parameters lie in one flat vector, and how its stages chain.
// A list of layers also gives a [Network], which has the operations to compute and the first weights.
//
// An affine layer's parameters are one row-major matrix, out × fan-in, with the bias as a last column.
// A convolution's columns run (kernel row, kernel column, channel).
package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/optzoo/optzoo/internal/splitmix"
)

// Network is a list of layers that has been checked, and broken into operations. It holds no weights,
// never changes, and may be shared among goroutines.
type Network struct {
	Layout
	Precision Precision

	// These are what it was made from.
	Input      []int // of one example: [features], [channels, height, width], or a text's [context]
	Vocabulary int   // of a text, and otherwise 0
	Layers     []string

	Nodes      []Node
	FirstNodes []int // stage s is Nodes[FirstNodes[s]:FirstNodes[s+1]]

	initializers []initializer // one for each block
}

// TargetWidth is the number of targets for one example.
func (n *Network) TargetWidth(loss Loss) int {
	return n.Positions() * loss.TargetWidth(n.Outputs/n.Positions())
}

// Init draws first weights from PyTorch's default distributions, and resets the
// running statistics to mean 0 and variance 1.
func (n *Network) Init(seed uint64, params, buffers []float32) {
	const stream = 0x77656967687473 // "weights": apart from other users of the seed
	random := rand.New(rand.NewPCG(splitmix.Mix(seed), stream))
	for i, block := range n.Blocks {
		n.initializers[i](random, params[block.Offset:][:block.Rows*block.Cols])
	}
	n.Precision.RoundEach(params[:n.Size])
	for pair := range slices.Chunk(n.Buffers, 2) {
		mean, variance := pair[0], pair[1]
		clear(buffers[mean.Offset:variance.Offset])
		constant(1)(nil, buffers[variance.Offset:][:variance.Shape[0]])
	}
}

// An initializer writes a block's first weights.
type initializer func(random *rand.Rand, weights []float32)

func constant(value float32) initializer {
	return func(_ *rand.Rand, weights []float32) {
		for i := range weights {
			weights[i] = value
		}
	}
}

// zeroed draws the other initializer's random numbers and discards them, so that later blocks start as they would with it.
func zeroed(other initializer) initializer {
	return func(random *rand.Rand, weights []float32) {
		other(random, weights)
		clear(weights)
	}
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
