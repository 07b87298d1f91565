package sdk

import "github.com/optzoo/optzoo/sdk/proto"

// Role says what a block is to its model.
type Role int

// The roles. The first three are layers: dense or convolutional.
const (
	RoleInput     = Role(proto.BlockRole_BLOCK_ROLE_INPUT)     // the layer that reads the data, unless it is also the output
	RoleHidden    = Role(proto.BlockRole_BLOCK_ROLE_HIDDEN)    // any layer between that and the last
	RoleOutput    = Role(proto.BlockRole_BLOCK_ROLE_OUTPUT)    // the last layer
	RoleEmbedding = Role(proto.BlockRole_BLOCK_ROLE_EMBEDDING) // a table with a row for each token or position
	RoleVector    = Role(proto.BlockRole_BLOCK_ROLE_VECTOR)    // a column, such as a norm's scale
)

// Block is a run of the parameters: a dense or convolutional layer as one
// matrix, out × fan-in with any bias as a last column, an embedding table, or a vector.
type Block struct {
	Name       string
	Role       Role
	Offset     int // where it starts in θ
	Rows, Cols int
	Vector     bool // a column that is no layer, such as batch-norm's scale
	Bias       bool // the last column is the bias
	Positions  int  // how often the layer is applied to one example: 1 if dense
	// Kernel is a convolution's height and width, and zero for any other block. A 1-D one has the height 1.
	// Its columns run over its Depth, which is 1 unless it is 3-D, over those two, and then over the input's channels.
	Kernel [2]int
	Depth  int
	// Transposed marks a transposed convolution. Its rows are its outputs, though PyTorch has its inputs first.
	Transposed bool
	// Stack is set in the first of so many blocks that are one tensor in PyTorch, such as a matrix for each expert.
	Stack  int
	index  int
	opaque bool
}

// IsLayer reports whether the block is a dense or convolutional layer.
func (b Block) IsLayer() bool {
	return b.Role == RoleInput || b.Role == RoleHidden || b.Role == RoleOutput
}

// HasSignals reports whether a pass can give the block's inputs and signals. Every layer has
// them, but for some in a user's own PyTorch model, such as an LSTM's matrices.
func (b Block) HasSignals() bool { return b.IsLayer() && !b.opaque }

// FanIn returns the number of a layer's columns that are weights, and not its bias.
func (b Block) FanIn() int {
	if b.Bias {
		return b.Cols - 1
	}
	return b.Cols
}

// IsConvolution reports whether the block has a kernel.
func (b Block) IsConvolution() bool { return b.Kernel != [2]int{} }

// Places returns the size of a convolution's kernel, and 1 for any other block.
func (b Block) Places() int { return max(1, b.Depth) * max(1, b.Kernel[0]*b.Kernel[1]) }

// Of returns the block's part of x, a tensor in the shape of the parameters, as a matrix.
func (b Block) Of(x Tensor) Tensor {
	return x.Slice(b.Offset, b.Rows*b.Cols).Reshape(b.Rows, b.Cols)
}

// Matrices returns views of each layer's weights in t, a tensor in the shape of the
// parameters. They leave out biases, embedding tables and vectors.
func (t Tensor) Matrices() (matrices []Tensor) {
	t.mustBe("a column of parameters", t.owner().params.rows, 1)
	for _, b := range t.host.blocks {
		if b.IsLayer() && b.FanIn() > 0 {
			matrices = append(matrices, b.Of(t).Part(0, 0, b.Rows, b.FanIn()))
		}
	}
	return matrices
}

// Stage is one link x′ = φ(w, x) of the model: an affine layer with all that
// follows it up to the next, a residual block, or a time step.
type Stage struct {
	Offset, Size    int     // where w lies in θ
	Inputs, Outputs int     // values per example
	Blocks          []Block // those that lie wholly in w
	index           int
}

// Of returns the stage's part of x, a tensor in the shape of the parameters.
func (s Stage) Of(x Tensor) Tensor { return x.Slice(s.Offset, s.Size) }

// BlockOf returns the part of w, a tensor in the shape of the stage's weights,
// that belongs to one of its blocks.
func (s Stage) BlockOf(b Block, w Tensor) Tensor {
	b.Offset -= s.Offset
	return b.Of(w)
}

func layout(problem *proto.Problem) (blocks []Block, stages []Stage) {
	parameters := map[int64]*proto.Parameter{} // by their place in θ
	for _, p := range problem.GetParameters() {
		if len(p.GetShape()) > 2 {
			parameters[p.GetOffset()] = p
		}
	}
	for i, b := range problem.GetBlocks() {
		block := Block{
			Name:       b.GetName(),
			Role:       Role(b.GetRole()),
			Offset:     int(b.GetOffset()),
			Rows:       int(b.GetRows()),
			Cols:       int(b.GetCols()),
			Vector:     b.GetVector(),
			Bias:       b.GetBias(),
			Positions:  int(b.GetPositions()),
			Transposed: b.GetTransposed(),
			Stack:      int(b.GetStack()),
			index:      i,
			opaque:     b.GetOpaque(),
		}
		if weight, ok := parameters[b.GetOffset()]; ok && convolves(b, weight) {
			sides := append([]int64{1, 1}, weight.GetShape()[2:]...)
			sides = sides[len(sides)-3:]
			block.Depth, block.Kernel = int(sides[0]), [2]int{int(sides[1]), int(sides[2])}
		}
		blocks = append(blocks, block)
	}
	for i, s := range problem.GetStages() {
		stage := Stage{
			Offset:  int(s.GetOffset()),
			Size:    int(s.GetSize()),
			Inputs:  int(s.GetInputs()),
			Outputs: int(s.GetOutputs()),
			index:   i,
		}
		for _, b := range blocks {
			if b.Offset >= stage.Offset && b.Offset+b.Rows*b.Cols <= stage.Offset+stage.Size {
				stage.Blocks = append(stage.Blocks, b)
			}
		}
		stages = append(stages, stage)
	}
	return blocks, stages
}

// convolves reports whether a block's weight, of three sides or more, lies as a convolution's does: with its channels last.
func convolves(b *proto.Block, weight *proto.Parameter) bool {
	shape, strides := weight.GetShape(), weight.GetStrides()
	channelsLast := len(strides) == len(shape) && strides[1] == 1 && strides[len(strides)-1] == shape[1]
	isPlain := b.GetStack() == 0 && shape[0] == b.GetRows() && channelsLast
	return !b.GetVector() && (b.GetTransposed() || isPlain)
}
