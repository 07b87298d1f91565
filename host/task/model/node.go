package model

// A Node is one step in the computation of a network:
//
//	output = Activation(Op(params, input) + skip)
type Node struct {
	Op         Operation
	Activation Activation
	Params     Span
	// Input and Skip are the indices of earlier nodes of its stage, or of the one that gives the stage its input.
	Input, Skip     int
	Inputs, Outputs int // for one example
}

// These stand in for the index of a node.
const (
	NetworkInput = -1
	NoSkip       = -2
)

// A Span is a node's part of the parameter vector.
type Span struct {
	Offset, Size int
	Block        int // the block that holds Offset, if Size > 0
}

// Activation is a function that is applied to each value of a node's output.
type Activation int

// The activations.
const (
	NoActivation Activation = iota
	ReLU
	Tanh
	Sigmoid
)

// Operation is one of the types below.
type Operation any

type (
	// Identity carries an activation that has no other node to join.
	Identity struct{}

	// Linear is y = x·Wᵀ + b, with a row of x for each position of each example.
	Linear struct {
		In, Out int
		Bias    bool
	}

	// GELU is an operation and no activation, because its result does not tell its slope.
	GELU struct{}

	// GELULinear is y = gelu(x)·Wᵀ.
	GELULinear Linear

	// SwiGLULinear is y = (silu(gate)·value)·Wᵀ. A row of x has In gates, and then In values.
	SwiGLULinear Linear

	// Dropout zeroes each value with probability P, and divides the others by 1 − P.
	Dropout struct{ P float32 }

	// BatchNorm normalizes each channel over the batch.
	BatchNorm struct {
		Channels   int
		Statistics int // the offset of its running mean and variance
	}

	// LayerNorm normalizes each position over its channels. RMS norm subtracts no mean, and has no bias.
	LayerNorm struct{ RMS bool }

	// Convolution slides square filters over an image.
	Convolution struct {
		In                         Image
		Filters, Size, Stride, Pad int
		Bias                       bool
	}

	// Pooling takes the mean or the maximum of each window of an image. A Stride of 0 is for one window over all of it.
	Pooling struct {
		In                    Image
		Height, Width, Stride int
		Max                   bool
	}

	// Flatten puts each example's values in PyTorch's order, channel by channel.
	Flatten struct{ Positions, Channels int }

	// Lookup gives a token's row of one table. With Positional, it adds its position's row of another.
	Lookup struct {
		Tokens, Width int
		Positional    bool
	}

	// Attention is causal self-attention, on the queries, keys and values of each position.
	Attention struct {
		Positions, Heads, HeadWidth int
		// Each head's queries and keys go through an RMS norm without weights, and rotary position embedding.
		QKNorm, Rotary bool
	}

	// Rosenbrock ignores its input. With the parameters (a, b), its outputs are
	// √2·(1 − a) and √2·10(b − a²), whose mean square is Rosenbrock's function.
	Rosenbrock struct{}

	// PendulumStep is one explicit Euler step of a pendulum at angle θ and speed ω, under its
	// one parameter, the torque u:
	//
	//	θ′ = θ + dt·ω
	//	ω′ = ω + dt·(u − 10 sin θ − 0.01 ω)
	//
	// The last step shifts and scales its outputs, so that their mean square is the cost.
	PendulumStep struct {
		Time, Steps                  int
		Dt                           float64
		Goal, AngleScale, SpeedScale float64
	}
)

// Image is the shape of one example's values, which lie with their channels last.
type Image struct{ Height, Width, Channels int }
