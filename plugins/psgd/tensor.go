package psgd

import (
	"fmt"

	"github.com/optzoo/optzoo/plugins/internal/modes"
	"github.com/optzoo/optzoo/sdk"
)

// tensor is one of PyTorch's tensors, with a factor for each mode that is longer than 1. A single number has one factor.
type tensor struct {
	modes.Tile
	factors []factor
}

func newTensor(s *sdk.Setup, name string, tile modes.Tile, longestDense int) tensor {
	t := tensor{Tile: tile}
	for mode, side := range tile.Shape {
		if side > 1 || mode == len(tile.Shape)-1 && len(t.factors) == 0 {
			t.factors = append(t.factors, newFactor(s, fmt.Sprintf("%s.%d", name, mode), mode, side, side <= longestDense))
		}
	}
	return t
}

// precondition returns PX as a new tensor.
func (t tensor) precondition(X sdk.Tensor) sdk.Tensor {
	return t.Shape.Multiply(X, func(mode int) (sdk.Tensor, bool) {
		for _, f := range t.factors {
			if f.mode == mode {
				return f.p, true
			}
		}
		return sdk.Tensor{}, false
	})
}

// learn moves every factor a step toward whitening G.
func (t tensor) learn(s *sdk.Step, fit fitting, G sdk.Tensor) {
	H := t.precondition(G)
	for _, f := range t.factors {
		s.Scope(func() {
			if f.isDiagonal() {
				fit.diagonal(s, f, t.Shape.Unfold(sdk.Square(H).Eval(), f.mode))
			} else {
				fit.dense(s, f, t.Shape.Unfold(H, f.mode))
			}
		})
	}
}

// scale multiplies the Kronecker product of the Q by k.
func (t tensor) scale(k sdk.Scalar) {
	for _, f := range t.factors {
		f.scale(k.Pow(1 / float64(len(t.factors))))
	}
}

// balance gives each Q the same largest element, so that none drifts out of float32's range. P stays as it is.
func (t tensor) balance(s *sdk.Step) {
	product := s.Scalar(1)
	for _, f := range t.factors {
		largest := sdk.MaxAbs(f.q)
		product = product.Times(largest)
		f.scale(largest.Pow(-1))
	}
	t.scale(product)
}

// factor is one mode's Q, with p = QᵀQ and the bound L on the curvature of Q's fit. Diagonal ones are held as a row.
type factor struct {
	mode  int
	q, p  sdk.Tensor
	bound sdk.Scalar
}

func newFactor(s *sdk.Setup, name string, mode, side int, dense bool) factor {
	identity := func(name string) sdk.Tensor {
		if dense {
			return s.Master(name, side, side).SetIdentity()
		}
		return s.Master(name, 1, side).Fill(1)
	}
	return factor{mode: mode, q: identity(name + ".Q"), p: identity(name + ".P"), bound: s.StateScalar(name+".L", 0)}
}

func (f factor) isDiagonal() bool { return f.q.Rows() == 1 }

func (f factor) scale(k sdk.Scalar) {
	f.q.Assign(f.q.Times(k))
	f.p.Assign(f.p.Times(k.Pow(2)))
}
