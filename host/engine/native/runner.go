package native

import (
	"math"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/engine/fuse"
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/sdk/proto"
)

type commandKind uint8

const (
	elementwiseCommand commandKind = iota
	copyCommand
	productCommand
	gramCommand
	reduceCommand
	calculateCommand
)

// command is arithmetic on tensors or scalars, with operands that a kernel can take as they are.
type command struct {
	fuse.Command
	kind  commandKind
	mixed bool // of a product
	// A calculation has a function, and a third number.
	function proto.Function
	third    engine.Number
	// A calculation or a reduction has a value, for the scalar result.
	result engine.Scalar
	value  float64
}

func (c *command) numbers() [3]*engine.Number {
	return [3]*engine.Number{&c.Numbers[0], &c.Numbers[1], &c.third}
}

func (c *command) setsScalar() bool { return c.kind == reduceCommand || c.kind == calculateCommand }

func (c *command) multiplies() bool { return c.kind == productCommand || c.kind == gramCommand }

// cost is in multiply-adds.
func (c *command) cost() int {
	switch c.kind {
	case productCommand:
		return c.Dst.Size() * c.In[0].Cols
	case gramCommand:
		return c.Dst.Size() * c.In[0].Cols * 2 / 3
	}
	return max(c.Dst.Size(), c.In[0].Size()) * kernel.ElementCost
}

// addresses says where tensors lie: in the arena or, from some offset on, in a runner's own memory.
type addresses struct {
	arena, private []float32
	privateFrom    int
}

const nothingPrivate = math.MaxInt

func (a *addresses) from(offset int) []float32 {
	if offset >= a.privateFrom {
		return a.private[offset-a.privateFrom:]
	}
	return a.arena[offset:]
}

func (a *addresses) floats(t tensor) []float32 {
	length := t.End() - t.Offset
	return a.from(t.Offset)[:length:length]
}

func (a *addresses) matrix(t tensor) kernel.Matrix {
	return kernel.Matrix{Data: a.floats(t), Rows: t.Rows, Cols: t.Cols, RowStride: t.RowStride, ColStride: t.ColStride}
}

// runner computes commands in order. Elementwise ones wait in its chain.
type runner struct {
	pool  *kernel.Pool
	chain *tiledChain
	sums  reduction
}

// newRunner takes two pools, since an elementwise result does not depend on how the work is cut.
func newRunner(config engine.Config, pool, elementwise *kernel.Pool) *runner {
	return &runner{pool: pool, chain: newChain(config, elementwise), sums: reduction{partial: make([]float64, pool.Threads())}}
}

// run takes a command whose numbers are constants.
func (r *runner) run(c *command) {
	a, b, at := c.Numbers[0].Constant, c.Numbers[1].Constant, &r.chain.addresses
	switch c.kind {
	case elementwiseCommand:
		r.chain.Add(c.Command)
		return
	case calculateCommand:
		c.value = c.function.Apply(a, b, c.third.Constant)
		return
	}
	r.chain.Flush()
	switch c.kind {
	case copyCommand:
		kernel.Copy(at.matrix(c.Dst), at.matrix(c.In[0]))
	case productCommand:
		r.pool.Products(c.mixed).Gemm(float32(a), at.matrix(c.In[0]), at.matrix(c.In[1]), float32(b), at.matrix(c.Dst))
	case gramCommand:
		r.pool.Products(c.mixed).Syrk(float32(a), at.matrix(c.In[0]), float32(b), at.matrix(c.Dst))
	case reduceCommand:
		c.value = r.sums.run(r.pool, c.Op, at.floats(c.In[0]), at.floats(c.In[1]))
	}
}

// runStrand runs some of a queue's commands, with the strand's temporaries in the runner's own memory.
func (r *runner) runStrand(s *strand, queued []command) {
	at := &r.chain.addresses
	if at.privateFrom = s.privateFrom; len(at.private) < s.top-s.privateFrom {
		at.private = kernel.Allocate(s.top - s.privateFrom)
	}
	for i := s.first; i < s.end; i++ {
		for _, x := range queued[i].numbers() {
			if x.IsScalar {
				*x = engine.Number{Constant: queued[x.Scalar].value}
			}
		}
		r.run(&queued[i])
	}
	r.chain.Flush()
	at.privateFrom = nothingPrivate
}
