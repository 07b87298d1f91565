package rule

import (
	"cmp"
	"iter"

	"github.com/optzoo/optzoo/sdk"
)

// Roles multiplies the learning rate of each block by a factor k, which its [sdk.Role] decides.
// Input and hidden layers have k = 1, as has a role whose field is 0. A bias has its layer's k.
//
// An optimizer that declares it must step through [Roles.Descend], [Roles.Scale] or [Roles.Of].
type Roles struct {
	Embedding, Vector, Output float64
}

// Declare declares embedding_mult, vector_mult and output_mult.
func (r *Roles) Declare(h *sdk.Hyperparameters) {
	r.Embedding, r.Vector, r.Output = cmp.Or(r.Embedding, 1), cmp.Or(r.Vector, 1), cmp.Or(r.Output, 1)
	h.Float(&r.Embedding, "embedding_mult", "multiplies the learning rate of embedding tables").Above(0)
	h.Float(&r.Vector, "vector_mult", "multiplies the learning rate of vectors, such as a norm's scale").Above(0)
	h.Float(&r.Output, "output_mult", "multiplies the learning rate of the output layer").Above(0)
}

// Of returns a block's k.
func (r *Roles) Of(block sdk.Block) float64 {
	switch block.Role {
	case sdk.RoleEmbedding:
		return cmp.Or(r.Embedding, 1)
	case sdk.RoleVector:
		return cmp.Or(r.Vector, 1)
	case sdk.RoleOutput:
		return cmp.Or(r.Output, 1)
	}
	return 1
}

// Descend does θ ← θ − ηkd. It leaves d as it is.
func (r *Roles) Descend(s *sdk.Step, eta sdk.Number, d sdk.Tensor) { r.ShrinkAndDescend(s, 1, eta, d) }

// ShrinkAndDescend does θ ← keep·θ − ηkd, in one pass over memory. It leaves d as it is.
func (r *Roles) ShrinkAndDescend(s *sdk.Step, keep float64, eta sdk.Number, d sdk.Tensor) {
	for run := range r.runs(s.Blocks()) {
		w := run.of(s.Params())
		w.Assign(w.Times(keep).Minus(run.of(d).Times(run.times(eta))))
	}
}

// Scale does x ← kx, for a tensor in the shape of θ, and returns x. It touches no block with k = 1.
func (r *Roles) Scale(s *sdk.Step, x sdk.Tensor) sdk.Tensor {
	for run := range r.runs(s.Blocks()) {
		if run.k != 1 {
			part := run.of(x)
			part.Assign(part.Times(run.k))
		}
	}
	return x
}

// Dot returns ⟨x, ky⟩, for tensors in the shape of θ.
func (r *Roles) Dot(s *sdk.Step, x, y sdk.Tensor) sdk.Scalar {
	sum := s.Scalar(0)
	for run := range r.runs(s.Blocks()) {
		sum = sum.Plus(sdk.Dot(run.of(x), run.of(y)).Times(run.k))
	}
	return sum
}

// run is adjacent blocks with one k.
type run struct {
	offset, size int
	k            float64
}

// runs tiles θ with as few runs as it can.
func (r *Roles) runs(blocks []sdk.Block) iter.Seq[run] {
	return func(yield func(run) bool) {
		var current run
		for _, block := range blocks {
			k := r.Of(block)
			if k != current.k {
				if current.size > 0 && !yield(current) {
					return
				}
				current = run{offset: block.Offset, k: k}
			}
			current.size += block.Rows * block.Cols
		}
		yield(current)
	}
}

// of returns the run's part of x. All of x needs no view, which spares a command.
func (r run) of(x sdk.Tensor) sdk.Tensor {
	if r.size == x.Size() {
		return x
	}
	return x.Slice(r.offset, r.size)
}

// times returns ηk.
func (r run) times(eta sdk.Number) sdk.Number {
	if r.k == 1 {
		return eta
	}
	switch eta := eta.(type) {
	case sdk.Scalar:
		return eta.Times(r.k)
	case int:
		return float64(eta) * r.k
	}
	return eta.(float64) * r.k
}
