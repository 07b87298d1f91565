package nn

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/engine/native/kernel/conv"
	"github.com/optzoo/optzoo/host/task/model"
)

// A node is one instruction of a program.
type node struct {
	model.Node
	op operation
}

// onlySelects reports whether each value that the node passes on, either way, is zero or one that it was given.
// Those need no rounding again.
func (n *node) onlySelects() bool {
	p, ok := n.op.(pooling)
	return ok && p.windows.Max && p.windows.Stride >= max(p.windows.Height, p.windows.Width) && fusible(n.Activation) && n.Skip == model.NoSkip
}

// An operation is a differentiable function of a frame's w and x. It never changes:
// what it must remember goes in the frame. Its derivatives never read the frame's y,
// which the activation has overwritten.
type operation interface {
	// forward writes y. It reports whether it has also added the skip and applied the
	// activation, which some kernels do while the result is in registers.
	forward(f *frame) (finished bool)
	// backward writes the gradients dw and dx for dy. Either may be nil.
	backward(f *frame, dy, dw, dx []float32)
	// tangent writes dy for dw and dx, of which one may be nil.
	tangent(f *frame, dw, dx, dy []float32)
}

// An addingOperation can add its input's gradient to another reader's, which saves a
// trip through memory where a shortcut branches off.
type addingOperation interface {
	backwardAdding(f *frame, dy, dw, dx []float32)
}

// A fusedOperation can go back through its node's fusible activation and skip as well.
// Either dx or dSkip may be dy itself.
type fusedOperation interface {
	backwardFused(f *frame, dy, dw, dx, dSkip []float32)
}

// A matrixOperation multiplies a matrix block by something that it can show.
type matrixOperation interface {
	// layerInputs writes a row for each position of count examples, with its 1 under a bias.
	// It may run on any worker, so it uses only the engine that it is given.
	layerInputs(f *frame, images *conv.Engine, first, count int, dst []float32)
	// saveSignals fills its part of the block's signals, given dy.
	saveSignals(f *frame, dy, signals []float32)
}

// A frame is a node at work in one pass: its operands from the last Forward.
type frame struct {
	*node
	*call
	index       int // in the model's program
	w, x, y     []float32
	skipped     []float32 // the skip's values, or nil
	activations []float32 // the memory of y, once the pass keeps it
	saved       []float32 // what else the operation remembers
}

// A call is what all the frames of a pass share.
type call struct {
	work       *Workspace
	precision  model.Precision
	rows       int
	mode       Mode
	firstParam int  // of the pass, in the model
	deferring  bool // see BackwardDeferring
}

// products multiplies in the model's precision.
func (c *call) products() kernel.Multiplier { return c.work.pool.Products(c.precision.RoundsFactors()) }

// linearSignals is the saveSignals of an operation whose output is the matrix's.
type linearSignals struct{}

func (linearSignals) saveSignals(f *frame, dy, signals []float32) {
	f.work.copy(signals, dy)
}
