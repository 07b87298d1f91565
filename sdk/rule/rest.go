package rule

import (
	"cmp"

	"github.com/optzoo/optzoo/sdk"
)

// AdamWRest splits θ as Muon does: the optimizer gives the directions of the hidden layers' weight matrices,
// and AdamW trains the rest. Like [Recipe], it takes every key of a suite's recipe.
type AdamWRest struct {
	// Rate is the matrices' learning rate.
	Rate  Rate
	Clip  Clip
	Roles Roles
	// Decay is decoupled. Its On may also be "own", the default, for the optimizer's matrices alone.
	Decay Decay
	// AdamLR is AdamW's peak learning rate, or 0 for 3·10⁻⁴. It follows Rate's schedule.
	AdamLR float64
	// AdamDecay is AdamW's own weight decay. Where Decay acts too, the two add up.
	AdamDecay float64
	// AdamEps is AdamW's ε, or 0 for 10⁻¹⁰.
	AdamEps float64
	// Layers is "hidden", "all-but-output" or "all": those whose weights are the optimizer's.
	Layers string
	// Owns, if it is set, chooses those blocks in place of Layers. It may choose tables too.
	Owns func(sdk.Block) bool
	// The modifiers are off, unless [AdamWRest.DeclareModifiers] offers them. Cautious acts on AdamW's steps,
	// and the optimizer calls its Mask for each matrix. Hyperball acts on the optimizer's layers, but for the output layer.
	Cautious  Cautious
	Hyperball Hyperball

	matrices []Matrix
	rest     []adamPart
}

// adamPart is a block's columns from first on.
type adamPart struct {
	block sdk.Block
	first int
	adam  *Adam
}

func (p adamPart) of(x sdk.Tensor) sdk.Tensor {
	return p.block.Of(x).Part(0, p.first, p.block.Rows, p.block.Cols-p.first)
}

// Declare declares the keys of [Recipe], with lr tuned between low and high, and adam_lr, adam_weight_decay and layers.
func (r *AdamWRest) Declare(h *sdk.Hyperparameters, low, high float64) {
	r.AdamLR = cmp.Or(r.AdamLR, 3e-4)
	r.Rate.Declare(h, low, high)
	h.Float(&r.AdamLR, "adam_lr", "AdamW's learning rate, which follows the same schedule").Above(0).SearchLog(1e-5, 3e-2)
	if r.Owns == nil {
		h.Choice(&r.Layers, "layers", "whose weights are not AdamW's; hidden leaves it the output layer and a first convolution",
			"hidden", "all-but-output", "all")
	}
	r.Clip.Declare(h)
	h.Float(&r.Decay.Lambda, "weight_decay", "λ, the weight decay").AtLeast(0)
	h.Choice(&r.Decay.On, "weight_decay_on",
		"what decays; own leaves out all that AdamW trains, and matrices only biases, norms and embeddings", "own", "matrices", "all")
	h.Float(&r.AdamDecay, "adam_weight_decay", "a further λ, for all that AdamW trains").AtLeast(0)
	r.Roles.Declare(h)
}

// DeclareModifiers declares cautious and hyperball.
func (r *AdamWRest) DeclareModifiers(h *sdk.Hyperparameters) {
	r.Cautious.Declare(h)
	r.Hyperball.Declare(h)
}

// Setup makes AdamW's state, and calls each for every matrix of the optimizer's, in the order of their Index.
func (r *AdamWRest) Setup(s *sdk.Setup, each func(Matrix)) {
	for _, block := range s.Blocks() {
		first := 0
		if r.owns(block) && block.FanIn() > 0 {
			m := Matrix{len(r.matrices), block}
			r.matrices, first = append(r.matrices, m), block.FanIn()
			each(m)
		}
		if first < block.Cols {
			part := adamPart{block, first, &Adam{Beta1: 0.9, Beta2: 0.95, Eps: cmp.Or(r.AdamEps, 1e-10)}}
			part.adam.Setup(s, block.Name, part.of(s.Params()))
			r.rest = append(r.rest, part)
		}
	}
}

// owns reports whether a block's weights are the optimizer's.
func (r *AdamWRest) owns(block sdk.Block) bool {
	switch {
	case r.Owns != nil:
		return r.Owns(block)
	case r.Layers == "hidden":
		return isHidden(block)
	}
	return block.IsLayer() && (block.Role != sdk.RoleOutput || r.Layers == "all")
}

// Step takes a whole step. It calls direction for each matrix W, in a scope, with the clipped gradient G,
// which that may overwrite. With the direction D that comes back, and the k of the block's role:
//
//	W ← (1 − ηλ)W − ηkD
//
// If direction returns the zero Tensor, W stays as it is. The rest takes the same step with Adam's direction,
// and with adam_lr as its peak η.
func (r *AdamWRest) Step(s *sdk.Step, direction func(m Matrix, G sdk.Tensor) sdk.Tensor) {
	eta, g := r.Rate.At(s), r.Clip.Gradient(s)
	for _, m := range r.matrices {
		s.Scope(func() {
			W := m.Of(s.Params())
			if D := direction(m, m.Of(g)); D != (sdk.Tensor{}) {
				r.stepMatrix(s, m.Block, W, eta, D)
			}
		})
	}
	for _, part := range r.rest {
		r.stepAdamW(s, part, g)
	}
}

func (r *AdamWRest) stepMatrix(s *sdk.Step, block sdk.Block, W sdk.Tensor, eta float64, D sdk.Tensor) {
	switch {
	case r.Hyperball.On && block.IsLayer() && block.Role != sdk.RoleOutput:
		W.Assign(r.Hyperball.moved(s, W, eta, D))
	case r.Decay.On == "matrices" && !block.IsLayer():
		r.descend(block, W, eta, 0, D)
	default:
		r.descend(block, W, eta, r.Decay.Lambda, D)
	}
}

func (r *AdamWRest) stepAdamW(s *sdk.Step, p adamPart, g sdk.Tensor) {
	eta, decay := r.AdamLR*r.Rate.Share(s), r.Decay
	w, g := p.of(s.Params()), p.of(g)
	kept := r.Cautious.keep(g)
	d := r.Cautious.maskLayer(p.adam.Direction(s.T, g), kept, p.block.FanIn()-p.first)
	decaying := 0 // how many of the first columns Decay acts on
	switch {
	case decay.Lambda == 0:
	case decay.On == "all":
		decaying = w.Cols()
	case decay.On == "matrices" && p.block.IsLayer():
		decaying = p.block.FanIn() - p.first
	}
	if decaying > 0 {
		r.descend(p.block, columns(w, 0, decaying), eta, r.AdamDecay+decay.Lambda, columns(d, 0, decaying))
	}
	if decaying < w.Cols() {
		r.descend(p.block, columns(w, decaying, w.Cols()), eta, r.AdamDecay, columns(d, decaying, w.Cols()))
	}
}

// descend does w ← (1 − ηλ)w − ηkd, for a part of a block.
func (r *AdamWRest) descend(block sdk.Block, w sdk.Tensor, eta, lambda float64, d sdk.Tensor) {
	w.Assign(w.Times(1 - eta*lambda).Minus(d.Times(eta * r.Roles.Of(block))))
}

// columns returns x's columns [from, to). All of x needs no view, which spares a command.
func columns(x sdk.Tensor, from, to int) sdk.Tensor {
	if to-from == x.Cols() {
		return x
	}
	return x.Part(0, from, x.Rows(), to-from)
}
