package moreau

import (
	"github.com/optzoo/optzoo/plugins/internal/cg"
	"github.com/optzoo/optzoo/sdk"
)

// conjugate is the solver that needs to know a stage's affine parts, as only the host does.
const conjugate Solver = "cg"

// Past this residual, float32 has nothing more to give.
const cgTolerance = 1e-6

// invertAffine is ibp on each affine part of a stage alone. With Λ, which is λ
// carried back to the part's output by gbp, and the part's inputs X as rows,
//
//	V = ΛX(XᵀX + γI)⁻¹
//
// where ΛX is the ordinary gradient, which v holds at first. The stage's other parameters keep that.
func invertAffine(s *sdk.Step, stage sdk.Stage, pass sdk.Pass, v sdk.Tensor, o Options) sdk.Tensor {
	for _, layer := range stage.Blocks {
		if !layer.HasSignals() {
			continue
		}
		s.Scope(func() {
			gram := timesGram(s, pass, layer, o.Iters)
			times := func(y sdk.Tensor) sdk.Tensor {
				product := gram(y)
				return product.Assign(product.Plus(y.Times(o.Gamma)))
			}
			g := stage.BlockOf(layer, v)
			g.Set(cg.Solve(s.Host, times, g, o.Iters, cgTolerance))
		})
	}
	return v
}

// timesGram returns Y ↦ YXᵀX, in the form that is cheaper for so many products.
func timesGram(s *sdk.Step, pass sdk.Pass, layer sdk.Block, products int) func(sdk.Tensor) sdk.Tensor {
	examples := s.Batch().Size()
	n, in, outputs := float64(examples*layer.Positions), float64(layer.Cols), float64(products*layer.Rows)
	// X itself must be small, too: a convolution's patches can be far larger than its activations.
	if 4*outputs*n < in*(n+2*outputs) && n < 4*in {
		x := pass.LayerInputs(layer, 0, examples)
		return func(y sdk.Tensor) sdk.Tensor { return sdk.MatMul(y, x.T(), x) }
	}
	gram := pass.InputMoment(layer)
	gram.Assign(gram.Times(n))
	return func(y sdk.Tensor) sdk.Tensor { return sdk.MatMul(y, gram) }
}
