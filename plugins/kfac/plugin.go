package kfac

import (
	"github.com/optzoo/optzoo/sdk"
	"github.com/optzoo/optzoo/sdk/rule"
)

const (
	factorEquations = "A = mean aaᵀ and S = mean ssᵀ, over a layer's inputs a and output gradients s at T positions\n"
	stepEquations   = "v ← μv + min(1, √(clip / η²Σ⟨V, G⟩))·V,  at the peak η\nθ ← θ − ηv"
)

// Plugin serves kfac and ekfac.
var Plugin = sdk.Plugin{Name: "kfac", Optimizers: []sdk.Definition{
	{
		Name:    "kfac",
		Summary: "the natural gradient under a Kronecker-factored Fisher matrix",
		Equations: factorEquations +
			"π = √(mean diag A / mean diag S),  r = √(damping / T)\n" +
			"V = (S + (r/π)I)⁻¹ G (A + πrI)⁻¹ / T\n" + stepEquations,
		Needs:    []sdk.Need{sdk.NeedLayerStatistics},
		Numerics: 2,
		New:      func() sdk.Optimizer { return newNatural(newInverses) },
	},
	{
		Name:    "ekfac",
		Summary: "KFAC's eigenvectors, with eigenvalues learned from per-example gradients",
		Equations: factorEquations +
			"U and W are the eigenvectors of S and of A\n" +
			"D = mean (UᵀGᵢW)², over the examples' own gradients Gᵢ\n" +
			"V = U (UᵀGW / (D + damping)) Wᵀ\n" + stepEquations,
		Needs:    []sdk.Need{sdk.NeedLayerStatistics},
		Numerics: 3,
		New:      func() sdk.Optimizer { return newNatural(newEigenbasis) },
	},
}}

func newNatural(newFisher func(*sdk.Setup, factors) fisher) *natural {
	return &natural{
		newFisher: newFisher,
		recipe:    rule.Recipe{Rate: rule.Rate{LR: 0.01}},
		momentum:  rule.NewMomentum(),
		clip:      1e-3,
		estimate:  estimate{damping: 0.01, decay: 0.95, statsEvery: 1, inverseEvery: 10},
		coverage:  coverage{mostPlain: 0.5},
	}
}
