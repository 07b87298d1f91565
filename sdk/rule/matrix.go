package rule

import "github.com/optzoo/optzoo/sdk"

// Matrix is a block's weights without its bias: Block.Rows × Block.FanIn().
type Matrix struct {
	// Index counts the optimizer's matrices, from 0.
	Index int
	Block sdk.Block
}

// Of returns the matrix's part of x, a tensor in the shape of the parameters.
func (m Matrix) Of(x sdk.Tensor) sdk.Tensor {
	return m.Block.Of(x).Part(0, 0, m.Block.Rows, m.Block.FanIn())
}

// Orthogonalize is [NewtonSchulz.Orthogonalize] for an X in the matrix's shape. As in Muon, the first side
// of PyTorch's weight is kept apart from the others, and in a transposed convolution that is the inputs.
func (m Matrix) Orthogonalize(s *sdk.Step, by *NewtonSchulz, X sdk.Tensor, scale float64) sdk.Tensor {
	if !m.Block.Transposed {
		return by.Orthogonalize(s, X, scale)
	}
	places := m.Block.Places()
	return by.Orthogonalize(s, X.Clone().Reshape(X.Rows()*places, X.Cols()/places), scale).Reshape(X.Rows(), X.Cols())
}

// isHidden reports whether a block is a layer with weights, other than the output layer and a first convolution.
func isHidden(block sdk.Block) bool {
	return block.FanIn() > 0 && (block.Role == sdk.RoleHidden || block.Role == sdk.RoleInput && !block.IsConvolution())
}
