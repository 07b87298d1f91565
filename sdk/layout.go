package sdk

import "github.com/optzoo/optzoo/sdk/proto"

// Block is a run of the parameters: a dense or convolutional layer as one
// matrix, out × fan-in with any bias as a last column, or a vector parameter.
type Block struct {
	Name       string
	Offset     int // where it starts in θ
	Rows, Cols int
	Vector     bool // a column that is no layer, such as batch-norm's scale
	Bias       bool // the last column is the bias
	Positions  int  // how often the layer is applied to one example: 1 if dense
	index      int
}

// Of returns the block's part of x, a tensor in the shape of the parameters, as a matrix.
func (b Block) Of(x Tensor) Tensor {
	return x.Slice(b.Offset, b.Rows*b.Cols).Reshape(b.Rows, b.Cols)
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
	for i, b := range problem.GetBlocks() {
		blocks = append(blocks, Block{
			Name:      b.GetName(),
			Offset:    int(b.GetOffset()),
			Rows:      int(b.GetRows()),
			Cols:      int(b.GetCols()),
			Vector:    b.GetVector(),
			Bias:      b.GetBias(),
			Positions: int(b.GetPositions()),
			index:     i,
		})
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
