package rule

import "github.com/optzoo/optzoo/sdk"

// Cautious leaves out the elements of an update u in which the momentum m disagrees with the gradient g,
// and lengthens the others to make up for them (Liang and others, 2024):
//
//	φ = 1 where mg > 0, and else 0
//	u ← uφ / max(mean φ, 10⁻³)
//
// The mean is over one tensor: a layer's weights, its bias, a table or a vector.
type Cautious struct{ On bool }

// Declare declares cautious.
func (c *Cautious) Declare(h *sdk.Hyperparameters) {
	h.Bool(&c.On, "cautious", "move only the weights whose momentum agrees with the gradient")
}

// Mask returns the cautious u of one tensor, in the place of g. When off, it returns u and changes nothing.
func (c *Cautious) Mask(u, m, g sdk.Tensor) sdk.Tensor {
	if !c.On {
		return u
	}
	phi := g.Assign(sdk.Greater(g.Times(m), 0))
	return g.Assign(phi.Times(u).Times(sdk.Mean(phi).Max(1e-3).Pow(-1)))
}

// keep saves g from a rule that overwrites it, if a mask will need it.
func (c *Cautious) keep(g sdk.Tensor) sdk.Tensor {
	if !c.On {
		return g
	}
	return g.Clone()
}

// maskLayer is Mask for a direction d that is its own m, and whose columns from biasAt on are a bias.
func (c *Cautious) maskLayer(d, g sdk.Tensor, biasAt int) sdk.Tensor {
	if !c.On {
		return d
	}
	for _, span := range [...][2]int{{0, biasAt}, {biasAt, d.Cols()}} {
		if from, to := span[0], span[1]; from < to {
			u := columns(d, from, to)
			c.Mask(u, u, columns(g, from, to))
		}
	}
	return g
}
