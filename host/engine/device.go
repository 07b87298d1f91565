// Package engine is the interface between checking a plugin's commands and computing them.
//
// A [Provider] opens an [Engine] for each trial. Packages native and torch each have one.
// An engine is given only commands that have been checked, and may run behind its caller: the few
// methods that wait for it say so. One that can't go on calls [Abandon].
// Package enginetest has the tests that every engine must pass.
package engine

import (
	"time"

	"github.com/optzoo/optzoo/sdk/proto"
)

// Engine computes one trial.
type Engine interface {
	Device
	Model
	// Interrupt says, from any goroutine, that the trial is over. An engine that is being waited for soon gives up.
	Interrupt()
	// Warnings lists what a report should say of the engine's work, as of the last Wait.
	Warnings() []string
	// Preparing returns the time spent on one-off work, such as compiling kernels, between its last call and the last Wait.
	// That is no optimizer's cost, and comes off the clock.
	Preparing() time.Duration
	// Loading is the same for the time spent waiting for examples to be read, which a result reports apart.
	Loading() time.Duration
	// Close frees what the engine holds, but for the shared memory.
	Close() error
}

// Device holds tensors and scalars, and computes with them. The protocol defines each operation.
// A result is as if all inputs were read before anything was written.
type Device interface {
	// Begin and End enclose a list of commands. End hands them over, and need not wait.
	Begin()
	End()
	// EndStep marks where a grant may end. The bits of what came before must not depend on what comes after.
	EndStep()
	// Wait returns when all that was handed over has run.
	Wait()

	// Allocate takes a contiguous tensor, with undefined content, from the top of a stack.
	// In a 16-bit task a stored one is rounded whenever it is written.
	Allocate(rows, cols int, stored bool) Tensor
	// Release frees what was allocated since Top gave this mark.
	Top() (mark int)
	Release(mark int)
	// Load waits, and returns the shared memory that t spans. The caller may
	// write to that of Map, which takes effect at the next Begin. Neither abandons,
	// and nor does Model.Buffers: a failure is kept for the next Begin or Wait.
	Load(t Tensor) []float32
	Map(t Tensor) []float32
	// Lend is Map for a plugin, which may keep the memory: until t is released, each Wait between lists maps it again.
	Lend(t Tensor)

	Calculate(dst Scalar, function proto.Function, a, b, c Number)
	// Read waits for a scalar.
	Read(x Scalar) float64
	// Watch queues a number as it stands, without waiting. Watched takes those that have
	// arrived, in order; after Wait that is all. Its slice is valid until the next Watch.
	Watch(x Number)
	Watched() []float64

	// Elementwise takes operands that have dst's shape, or one row or column that is repeated to fit.
	Elementwise(op proto.Op, dst Tensor, in [3]Tensor, numbers [2]Number)
	Normal(dst Tensor, seed uint64)
	// Reduce is OP_DOT of x and y, or OP_SUM or OP_MAX_ABS of x.
	Reduce(op proto.Op, dst Scalar, x, y Tensor)

	// MatMul is dst ← a·xy + b·dst, and Gram is the same with xᵀ for y. If mixed, they round x and y to bfloat16, and sum in float32.
	MatMul(dst, x, y Tensor, a, b Number, mixed bool)
	Gram(dst, x Tensor, a, b Number, mixed bool)
	// A factorization sets ok to 1, or to 0 if it failed and wrote nothing.
	Invert(ok Scalar, dst, x Tensor)
	Eigh(ok Scalar, values, vectors, x Tensor)
	QR(ok Scalar, q, x Tensor)
}

// Scalar numbers a float64 that stays in the engine. It comes to be when it is first written.
type Scalar int

// Number is an operand: a constant, or else the value of a scalar.
type Number struct {
	Constant float64
	Scalar   Scalar
	IsScalar bool
}
