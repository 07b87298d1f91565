package model

import (
	"maps"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/internal/spec"
	"github.com/optzoo/optzoo/internal/usage"
)

// layerKinds holds, for each kind of layer, what adds one to a model under a name.
var layerKinds = map[string]func(b *builder, name string, s *settings) error{
	"linear":     addLinear,
	"conv":       addConvolution,
	"residual":   addResidual,
	"batchnorm":  addBatchNorm,
	"maxpool":    addMaxPool,
	"avgpool":    addAveragePool,
	"globalpool": addGlobalPool,
	"flatten":    addFlatten,
	"dropout":    addDropout,
	"relu":       ReLU.add,
	"tanh":       Tanh.add,
	"sigmoid":    Sigmoid.add,
	"rosenbrock": addRosenbrock,
	"pendulum":   addPendulum,

	"embedding":   addEmbedding,
	"transformer": addTransformer,
	"layernorm":   LayerNorm{}.add,
	"rmsnorm":     LayerNorm{RMS: true}.add,
	"gelu":        addGelu,
}

// New returns the network for examples of shape [features] or [channels, height, width].
// Each layer is written name or name:key=value,key=value. Its errors are usage errors.
func New(input []int, layers []string, precision Precision) (*Network, error) {
	first, err := inputShape(input)
	if err != nil {
		return nil, err
	}
	return build(first, &Network{Input: input, Layers: layers, Precision: precision})
}

// NewText returns a network that reads context tokens, each a number below vocabulary, and
// gives a row of logits for each. Its first layer is an embedding. Its errors are usage errors.
func NewText(context, vocabulary int, layers []string, precision Precision) (*Network, error) {
	first, err := textShape(context, vocabulary)
	if err != nil {
		return nil, err
	}
	return build(first, &Network{Input: []int{context}, Vocabulary: vocabulary, Layers: layers, Precision: precision})
}

// build fills in a network that has only what it is made from.
func build(first shape, network *Network) (*Network, error) {
	layers := network.Layers
	if len(layers) == 0 || len(layers) > MaxLayers {
		return nil, usage.Errorf("the model has %d layers; want 1 to %d", len(layers), MaxLayers)
	}
	b := &builder{Network: network, last: value{node: NetworkInput, shape: first}, length: len(layers)}
	b.Inputs, b.Stages, b.FirstNodes = first.size(), []Stage{{Inputs: first.size()}}, []int{0}
	if first.sequence {
		b.Context = first.positions()
	}
	for i, text := range layers {
		if err := b.addLayer(strconv.Itoa(i), text); err != nil {
			return nil, usage.Errorf("layer %d (%s): %w", i, usage.Quote(text), err)
		}
	}
	if b.Size == 0 {
		return nil, usage.Errorf("the model has no parameters to train; add a linear or conv layer")
	}
	if b.last.interleaved() {
		return nil, usage.Errorf("the model ends with %v, and a loss takes a flat row; add flatten", b.last.shape)
	}
	return b.finish(), nil
}

// A value is the output of a node, or the model's input.
type value struct {
	node int
	shape
}

// A builder grows a network, layer by layer.
type builder struct {
	*Network
	last        value // what the next layer reads
	activations int   // for one example, so far
	patchValues int   // of one example, in the largest convolution so far
	seenAffine  bool
	length      int // all the layers, and the time steps so far
}

func (b *builder) finish() *Network {
	b.endStage()
	b.Outputs = b.last.size()
	b.AssignRoles()
	last := b.Nodes[len(b.Nodes)-1]
	if scaled, ok := last.Op.(PendulumStep); ok && last.Activation == NoActivation {
		b.OutputScales = []float64{scaled.AngleScale, scaled.SpeedScale}
	}
	return b.Network
}

func (b *builder) addLayer(name, text string) error {
	parsed, err := spec.Parse(text)
	if err != nil {
		return err
	}
	add, ok := layerKinds[parsed.Name]
	if !ok {
		return usage.Unknown("layer", parsed.Name, slices.Sorted(maps.Keys(layerKinds)))
	}
	if b.last.vocabulary > 0 && parsed.Name != "embedding" {
		return usage.Errorf("a text's model starts by looking up its tokens; put embedding:out=WIDTH first")
	}
	in := b.last.shape
	if err := add(b, name, &settings{values: parsed.Settings}); err != nil {
		return err
	}
	if in.sequence && !b.last.sequence {
		return usage.Errorf("it turns %v into %v, but each position must predict its own next token; leave it out", in, b.last.shape)
	}
	if b.Size > MaxParameters {
		return usage.Errorf("it takes the model past the limit of %d parameters", MaxParameters)
	}
	if b.activations > MaxActivations {
		return usage.Errorf("it takes the model past the limit of %d activations for one example", MaxActivations)
	}
	if b.patchValues > MaxActivations {
		return usage.Errorf("its patches pass the limit of %d values for one example", MaxActivations)
	}
	return nil
}

// startStage comes before each affine layer. What precedes the first one shares its stage.
func (b *builder) startStage() {
	if b.seenAffine {
		b.endStage()
		b.Stages = append(b.Stages, Stage{Offset: b.Size, Inputs: b.last.size()})
	}
	b.seenAffine = true
}

func (b *builder) endStage() {
	stage := &b.Stages[len(b.Stages)-1]
	stage.Size, stage.Outputs = b.Size-stage.Offset, b.last.size()
	b.FirstNodes = append(b.FirstNodes, len(b.Nodes))
}

// A step is an operation that has its parameters, but no place in the network yet.
// Parameters come in PyTorch's order, which need not be that of the nodes.
type step struct {
	op     Operation
	params Span
	out    shape
}

// emit appends each step as a node that reads the last value, and whose output then takes its place.
func (b *builder) emit(steps ...step) {
	for _, s := range steps {
		b.Nodes = append(b.Nodes, Node{
			Op: s.op, Params: s.params, Input: b.last.node, Skip: NoSkip, Inputs: b.last.size(), Outputs: s.out.size(),
		})
		b.last = value{node: len(b.Nodes) - 1, shape: s.out}
		b.activations += s.out.size()
	}
}

// reserve appends n parameters, of the given block.
func (b *builder) reserve(n, block int) Span {
	own := Span{Offset: b.Size, Size: n, Block: block}
	b.Size += n
	return own
}

// declare records a block that begins with the next parameter, and returns its index.
func (b *builder) declare(block Block, start initializer) int {
	block.Offset = b.Size
	b.Blocks, b.initializers = append(b.Blocks, block), append(b.initializers, start)
	return len(b.Blocks) - 1
}

// nameVector records a one-dimensional tensor among the parameters.
func (b *builder) nameVector(name string, offset, n, stride int) {
	b.Parameters = append(b.Parameters, vectorTensor(name, offset, n, stride))
}

func vectorTensor(name string, offset, n, stride int) Tensor {
	return Tensor{Name: name, Offset: offset, Shape: []int{n}, Strides: []int{stride}}
}

// affine adds the matrix of a layer that maps a patch of its input to each position of out.
func (b *builder) affine(name string, patch, out shape, bias bool) Span {
	fanIn := patch.size()
	cols := fanIn
	if bias {
		cols++
	}
	block := Block{Name: name, Rows: out.channels, Cols: cols, Bias: bias, Positions: out.positions()}
	own := b.reserve(Product(block.Rows, cols), b.declare(block, fanInUniform(fanIn)))

	weight := Tensor{Name: name + ".weight", Offset: own.Offset}
	weight.Shape, weight.Strides = []int{block.Rows, patch.channels}, []int{cols, 1}
	if patch.image {
		weight.Shape = append(weight.Shape, patch.height, patch.width)
		weight.Strides = append(weight.Strides, patch.width*patch.channels, patch.channels)
	}
	b.Parameters = append(b.Parameters, weight)
	if bias {
		b.nameVector(name+".bias", own.Offset+fanIn, block.Rows, cols)
	}
	return own
}
