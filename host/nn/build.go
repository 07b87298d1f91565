package nn

import (
	"maps"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/kernel"
	"github.com/optzoo/optzoo/host/spec"
	"github.com/optzoo/optzoo/host/usage"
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
	"relu":       relu.add,
	"tanh":       tanh.add,
	"sigmoid":    sigmoid.add,
	"rosenbrock": addRosenbrock,
	"pendulum":   addPendulum,
}

// New plans a model for examples of shape [features] or [channels, height, width].
// Each layer is written name or name:key=value,key=value. Its errors are usage errors.
func New(input []int, layers []string, precision kernel.Precision) (*Model, error) {
	first, err := inputShape(input)
	if err != nil {
		return nil, err
	}
	if len(layers) == 0 || len(layers) > MaxLayers {
		return nil, usage.Errorf("the model has %d layers; want 1 to %d", len(layers), MaxLayers)
	}
	b := &builder{
		model: &Model{precision: precision, stages: []Stage{{Inputs: first.size()}}, firstNodes: []int{0}},
		head:  value{node: modelInput, shape: first},
	}
	for i, text := range layers {
		if err := b.addLayer(strconv.Itoa(i), text); err != nil {
			return nil, usage.Errorf("layer %d (%q): %w", i, text, err)
		}
	}
	if b.model.size == 0 {
		return nil, usage.Errorf("the model has no parameters to train; add a linear or conv layer")
	}
	if b.head.interleaved() {
		return nil, usage.Errorf("the model ends with %v, and a loss takes a flat row; add flatten", b.head.shape)
	}
	b.endStage()
	return b.model, nil
}

// A value is the output of a node, or the model's input.
type value struct {
	node int
	shape
}

// A builder grows a model, layer by layer.
type builder struct {
	model       *Model
	head        value // what the next layer reads
	activations int   // for one example, so far
	patchValues int   // of one example, in the largest convolution so far
	seenAffine  bool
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
	if err := add(b, name, &settings{values: parsed.Settings}); err != nil {
		return err
	}
	if b.model.size > MaxParameters {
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
		b.model.stages = append(b.model.stages, Stage{Offset: b.model.size, Inputs: b.head.size()})
	}
	b.seenAffine = true
}

func (b *builder) endStage() {
	m := b.model
	stage := &m.stages[len(m.stages)-1]
	stage.Size, stage.Outputs = m.size-stage.Offset, b.head.size()
	m.firstNodes = append(m.firstNodes, len(m.nodes))
}

// A step is an operation that has its parameters, but no place in the program yet.
// Parameters come in PyTorch's order, which need not be that of the nodes.
type step struct {
	op     operation
	params span
	out    shape
}

// emit appends each step as a node that reads the head, and makes its output the head.
func (b *builder) emit(steps ...step) {
	for _, s := range steps {
		b.model.nodes = append(b.model.nodes, node{
			op: s.op, params: s.params, input: b.head.node, skip: noSkip, inputs: b.head.size(), outputs: s.out.size(),
		})
		b.head = value{node: len(b.model.nodes) - 1, shape: s.out}
		b.activations += s.out.size()
	}
}

// A span is a node's part of the parameter vector.
type span struct {
	offset, size int
	block        int // the block that holds offset, if size > 0
}

// reserve appends n parameters, of the given block.
func (b *builder) reserve(n, block int) span {
	own := span{offset: b.model.size, size: n, block: block}
	b.model.size += n
	return own
}

// declare records a block that begins with the next parameter, and returns its index.
func (b *builder) declare(block Block, start initializer) int {
	m := b.model
	block.Offset = m.size
	m.blocks, m.starts = append(m.blocks, block), append(m.starts, start)
	return len(m.blocks) - 1
}

// nameVector records a one-dimensional tensor among the parameters.
func (b *builder) nameVector(name string, offset, n, stride int) {
	b.model.parameters = append(b.model.parameters, vectorTensor(name, offset, n, stride))
}

func vectorTensor(name string, offset, n, stride int) Tensor {
	return Tensor{Name: name, Offset: offset, Shape: []int{n}, Strides: []int{stride}}
}

// affine adds the matrix of a layer that maps a patch of its input to each position of out.
func (b *builder) affine(name string, patch, out shape, bias bool) span {
	fanIn := patch.size()
	cols := fanIn
	if bias {
		cols++
	}
	block := Block{Name: name, Rows: out.channels, Cols: cols, Bias: bias, Positions: out.positions()}
	own := b.reserve(product(block.Rows, cols), b.declare(block, fanInUniform(fanIn)))

	weight := Tensor{Name: name + ".weight", Offset: own.offset}
	weight.Shape, weight.Strides = []int{block.Rows, patch.channels}, []int{cols, 1}
	if patch.image {
		weight.Shape = append(weight.Shape, patch.height, patch.width)
		weight.Strides = append(weight.Strides, patch.width*patch.channels, patch.channels)
	}
	b.model.parameters = append(b.model.parameters, weight)
	if bias {
		b.nameVector(name+".bias", own.offset+fanIn, block.Rows, cols)
	}
	return own
}
