package nn

import (
	"maps"
	"slices"
	"strconv"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/layout"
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
	"relu":       relu.add,
	"tanh":       tanh.add,
	"sigmoid":    sigmoid.add,
	"rosenbrock": addRosenbrock,
	"pendulum":   addPendulum,

	"embedding":   addEmbedding,
	"transformer": addTransformer,
	"layernorm":   addLayerNorm,
	"gelu":        addGelu,
}

// New plans a model for examples of shape [features] or [channels, height, width].
// Each layer is written name or name:key=value,key=value. Its errors are usage errors.
func New(input []int, layers []string, precision kernel.Precision) (*Model, error) {
	first, err := inputShape(input)
	if err != nil {
		return nil, err
	}
	return build(first, Plan{Input: input, Layers: layers}, precision)
}

// NewText plans a model that reads context tokens, each a number below vocabulary, and
// gives a row of logits for each. Its first layer is an embedding. Its errors are usage errors.
func NewText(context, vocabulary int, layers []string, precision kernel.Precision) (*Model, error) {
	first, err := textShape(context, vocabulary)
	if err != nil {
		return nil, err
	}
	return build(first, Plan{Input: []int{context}, Vocabulary: vocabulary, Layers: layers}, precision)
}

func build(first shape, plan Plan, precision kernel.Precision) (*Model, error) {
	layers := plan.Layers
	if len(layers) == 0 || len(layers) > MaxLayers {
		return nil, usage.Errorf("the model has %d layers; want 1 to %d", len(layers), MaxLayers)
	}
	b := newBuilder(first, precision)
	b.model.plan, b.links = plan, len(layers)
	for i, text := range layers {
		if err := b.addLayer(strconv.Itoa(i), text); err != nil {
			return nil, usage.Errorf("layer %d (%s): %w", i, usage.Quote(text), err)
		}
	}
	if b.layout.Size == 0 {
		return nil, usage.Errorf("the model has no parameters to train; add a linear or conv layer")
	}
	if b.head.interleaved() {
		return nil, usage.Errorf("the model ends with %v, and a loss takes a flat row; add flatten", b.head.shape)
	}
	return b.finish(), nil
}

// A value is the output of a node, or the model's input.
type value struct {
	node int
	shape
}

// A builder grows a model, layer by layer.
type builder struct {
	model       *Model
	layout      *layout.Layout // the model's
	head        value          // what the next layer reads
	activations int            // for one example, so far
	patchValues int            // of one example, in the largest convolution so far
	seenAffine  bool
	links       int // all the layers, and the time steps so far
}

func newBuilder(input shape, precision kernel.Precision) *builder {
	model := &Model{precision: precision, firstNodes: []int{0}}
	model.layout = layout.Layout{Inputs: input.size(), Stages: []Stage{{Inputs: input.size()}}}
	if input.sequence {
		model.layout.Context = input.positions()
	}
	return &builder{model: model, layout: &model.layout, head: value{node: modelInput, shape: input}}
}

func (b *builder) finish() *Model {
	b.endStage()
	b.layout.Outputs = b.head.size()
	b.layout.AssignRoles()
	last := b.model.nodes[len(b.model.nodes)-1]
	if scaled, ok := last.op.(swing); ok && last.activation == none {
		b.layout.OutputScales = []float64{scaled.angleScale, scaled.speedScale}
	}
	return b.model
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
	if b.head.vocabulary > 0 && parsed.Name != "embedding" {
		return usage.Errorf("a text's model starts by looking up its tokens; put embedding:out=WIDTH first")
	}
	in := b.head.shape
	if err := add(b, name, &settings{values: parsed.Settings}); err != nil {
		return err
	}
	if in.sequence && !b.head.sequence {
		return usage.Errorf("it turns %v into %v, but each position must predict its own next token; leave it out", in, b.head.shape)
	}
	if b.layout.Size > MaxParameters {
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
		b.layout.Stages = append(b.layout.Stages, Stage{Offset: b.layout.Size, Inputs: b.head.size()})
	}
	b.seenAffine = true
}

func (b *builder) endStage() {
	stage := &b.layout.Stages[len(b.layout.Stages)-1]
	stage.Size, stage.Outputs = b.layout.Size-stage.Offset, b.head.size()
	b.model.firstNodes = append(b.model.firstNodes, len(b.model.nodes))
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
	own := span{offset: b.layout.Size, size: n, block: block}
	b.layout.Size += n
	return own
}

// declare records a block that begins with the next parameter, and returns its index.
func (b *builder) declare(block Block, start initializer) int {
	block.Offset = b.layout.Size
	b.layout.Blocks, b.model.starts = append(b.layout.Blocks, block), append(b.model.starts, start)
	return len(b.layout.Blocks) - 1
}

// nameVector records a one-dimensional tensor among the parameters.
func (b *builder) nameVector(name string, offset, n, stride int) {
	b.layout.Parameters = append(b.layout.Parameters, vectorTensor(name, offset, n, stride))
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
	b.layout.Parameters = append(b.layout.Parameters, weight)
	if bias {
		b.nameVector(name+".bias", own.offset+fanIn, block.Rows, cols)
	}
	return own
}
