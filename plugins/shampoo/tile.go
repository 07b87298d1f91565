package shampoo

import (
	"fmt"

	"github.com/optzoo/optzoo/sdk"
)

// Under this, an eigenvalue's root would let the direction's norm overflow float32.
const leastEigenvalue = 1e-30

// tile is a part of a layer that has a preconditioner of its own.
type tile struct {
	rows, cols  span
	left, right side
}

type span struct{ first, count int }

// side is L or R, with its inverse fourth root.
type side struct{ moment, root sdk.Tensor }

func newTiles(s *sdk.Setup, layer sdk.Block, longest int) []tile {
	var tiles []tile
	for _, rows := range split(layer.Rows, longest) {
		for _, cols := range split(layer.Cols, longest) {
			name := fmt.Sprintf("%s.%d", layer.Name, len(tiles))
			tiles = append(tiles, tile{
				rows:  rows,
				cols:  cols,
				left:  newSide(s, name+".L", rows.count),
				right: newSide(s, name+".R", cols.count),
			})
		}
	}
	return tiles
}

// split cuts a length into the fewest spans that are no longer than longest, as evenly as it can.
func split(length, longest int) []span {
	spans := make([]span, (length-1)/longest+1)
	for i := range spans {
		first, end := i*length/len(spans), (i+1)*length/len(spans)
		spans[i] = span{first, end - first}
	}
	return spans
}

func (t tile) of(layer sdk.Tensor) sdk.Tensor {
	return layer.Part(t.rows.first, t.cols.first, t.rows.count, t.cols.count)
}

func newSide(s *sdk.Setup, name string, size int) side {
	return side{moment: s.Master(name, size, size), root: s.State(name+".root", size, size).SetIdentity()}
}

// refresh takes the root from the eigendecomposition UΛUᵀ of the debiased moment:
//
//	root = XXᵀ,  where X = U (max(Λ, 0) + ε)^(−1/8)
func (d side) refresh(s *sdk.Step, debias, eps float64) {
	s.Scope(func() {
		values, vectors, ok := sdk.Eigh(d.moment)
		s.If(ok, func() {
			values.Scale(debias).AtLeast(0).Shift(max(eps, leastEigenvalue)).Pow(-1.0 / 8)
			d.root.BlendGram(0, 1, vectors.Mul(values.T()))
		})
		s.If(ok.Not(), func() { s.Warn("a factor could not be decomposed, so its last root was kept") })
	})
}
