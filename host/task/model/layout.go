package model

// Layout is all that optimizers and weight files need to know of a model. It never changes.
type Layout struct {
	Size, BufferSize int // the numbers of parameters and of running statistics
	Inputs, Outputs  int // for one example
	// Context is the number of tokens in an example of a text, and 0 for any other model.
	// The outputs are then a row of logits for each of them.
	Context int

	// Parameters and Buffers are the views of those two vectors, in PyTorch's order.
	Parameters, Buffers []Tensor
	// Aliases gives the first name of a tied tensor, by each of its others.
	Aliases map[string]string
	// Unsavable names the entries of a module's state_dict that are no dense tensors.
	Unsavable []string
	// Blocks and Stages each tile the parameter vector, in order. A model that is no chain is one stage.
	Blocks []Block
	Stages []Stage
	// OutputScales holds the factor of each output, where the model scales them only so that
	// their mean square is a weighted cost. For any other model it is nil.
	OutputScales []float64
}

// Positions is the number of predictions in an example's outputs. Its loss is their mean.
func (l *Layout) Positions() int { return max(1, l.Context) }

// Weights returns the parameter that each block starts in. The blocks of a stack have the same one.
func (l *Layout) Weights() (weights []Tensor) {
	starting := map[int]Tensor{}
	for _, tensor := range l.Parameters {
		starting[tensor.Offset] = tensor
	}
	var weight Tensor
	for _, block := range l.Blocks {
		if tensor, ok := starting[block.Offset]; ok {
			weight = tensor
		}
		weights = append(weights, weight)
	}
	return weights
}

// Tensor is an entry of PyTorch's state_dict, as a strided view of a flat vector.
type Tensor struct {
	Name           string
	Offset         int
	Shape, Strides []int
	Whole          bool // it holds integers or flags in PyTorch
	// Wide names a buffer's type, such as I64, if float32 can't hold it. The vector then has its bits, from Offset on.
	Wide string
}

// Block is a run of parameters that a structured optimizer treats as one: an affine
// layer or a table as a row-major matrix, or a vector, which is Rows × 1.
type Block struct {
	Name       string // the layer's for a matrix, "0"; the tensor's for a vector, "1.weight"
	Offset     int
	Rows, Cols int
	Vector     bool
	Bias       bool // the last column multiplies a constant 1
	Positions  int  // how many times one example uses the matrix: KFAC's T
	Role       Role
	Opaque     bool // a layer's matrix whose inputs and signals can't be seen, such as an LSTM's
	Transposed bool // a transposed convolution
	Stack      int  // in the first of several blocks that are one tensor, such as a matrix for each expert, their number
}

// Role says what a block is to its model.
type Role int

// The roles.
const (
	Hidden    Role = iota // an affine layer between others
	Input                 // the affine layer that reads the examples
	Output                // the last affine layer, even if it is also the first
	Embedding             // a table that is looked up
	Vector                // such as a norm's weight
)

var roleNames = []string{"hidden", "input", "output", "embedding", "vector"}

func (r Role) String() string { return roleNames[r] }

// Affine reports whether the block multiplies something. Unless it is opaque, it then has inputs and signals.
func (b Block) Affine() bool { return b.Role != Vector && b.Role != Embedding }

// Within reports whether all the block's parameters belong to a stage.
func (b Block) Within(s Stage) bool {
	return b.Offset >= s.Offset && b.Offset+b.Rows*b.Cols <= s.Offset+s.Size
}

// Stage is a link of the chain that makes a model.
type Stage struct {
	Offset, Size    int // of its parameters
	Inputs, Outputs int // for one example
}

// Span joins stages [from, to) into one.
func (l *Layout) Span(from, to int) Stage {
	first, last := l.Stages[from], l.Stages[to-1]
	return Stage{Offset: first.Offset, Size: last.Offset + last.Size - first.Offset, Inputs: first.Inputs, Outputs: last.Outputs}
}

// AssignRoles marks the first and the last affine block. After an embedding, none reads the examples.
func (l *Layout) AssignRoles() {
	var last *Block
	embedded := false
	for i := range l.Blocks {
		block := &l.Blocks[i]
		embedded = embedded || block.Role == Embedding
		if !block.Affine() {
			continue
		}
		if last == nil && !embedded {
			block.Role = Input
		}
		last = block
	}
	if last != nil {
		last.Role = Output
	}
}
