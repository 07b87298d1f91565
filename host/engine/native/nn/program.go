// Package nn computes a [model.Network] on the CPU: its outputs, its derivatives in
// both directions, and its losses.
//
// A [Program] is a network with the code of each of its operations. A [Pass] runs some or
// all of that program on a batch, in a [Workspace], and a [Criterion] scores the result.
//
// Activations are float32, row-major [example][height][width][channel], or for a text
// [example][position][channel].
package nn

import (
	"fmt"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
	"github.com/optzoo/optzoo/host/task/model"
)

// Program holds no weights, never changes, and may be shared among goroutines.
type Program struct {
	*model.Network
	nodes []node
}

// Compile returns a network's program.
func Compile(network *model.Network) *Program {
	program := &Program{Network: network}
	for _, n := range network.Nodes {
		program.nodes = append(program.nodes, node{Node: n, op: implement(n.Op, network.Precision)})
	}
	return program
}

func implement(op model.Operation, precision model.Precision) operation {
	switch op := op.(type) {
	case model.Identity:
		return identity{}
	case model.Linear:
		return linear{Linear: op}
	case model.GELU:
		return gelu{}
	case model.GELULinear:
		return geluLinear{linear{Linear: model.Linear(op)}}
	case model.SwiGLULinear:
		return swigluLinear{linear{Linear: model.Linear(op)}}
	case model.Dropout:
		return dropout(op)
	case model.BatchNorm:
		return batchNorm(op)
	case model.LayerNorm:
		return layerNorm(op)
	case model.Convolution:
		return convolution{filters: conv.Convolution{
			In: conv.Shape(op.In), Filters: op.Filters, Size: op.Size, Stride: op.Stride, Pad: op.Pad, Bias: op.Bias, Mixed: precision.RoundsFactors(),
		}}
	case model.Pooling:
		return pooling{conv.Pooling{In: conv.Shape(op.In), Height: op.Height, Width: op.Width, Stride: op.Stride, Max: op.Max}}
	case model.Flatten:
		return flatten(op)
	case model.Lookup:
		return embedding(op)
	case model.Attention:
		return newAttention(op)
	case model.Rosenbrock:
		return rosenbrock{}
	case model.PendulumStep:
		return pendulumStep{PendulumStep: op}
	}
	panic(fmt.Sprintf("nn: no code for %T", op))
}

// NewCriterion makes a criterion for the network's outputs, to which each position is an example.
func (m *Program) NewCriterion(pool *kernel.Pool, loss model.Loss) *Criterion {
	return NewCriterion(pool, loss, m.Outputs/m.Positions())
}
