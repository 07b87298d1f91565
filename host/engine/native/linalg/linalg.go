// Package linalg provides the dense factorizations that second-order
// optimizers need: the inverse of a positive definite matrix, the symmetric
// eigendecomposition, and QR. They work in float32, in blocks, on the threads
// of a kernel.Pool.
//
// Every method first copies its input into the solver's workspace and writes
// its outputs last. So an output may share memory with the input, and is left
// untouched when the method reports false. Denormal numbers count as zero, as
// under kernel.FlushDenormals. Mismatched shapes cause a panic.
package linalg

import (
	"fmt"
	"math"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// A Solver factorizes matrices. It keeps its workspace between calls, and
// allocates only when that must grow. Like its pool, it serves one goroutine
// at a time.
type Solver struct {
	pool     *kernel.Pool
	space    workspace
	cholesky cholesky
	eigen    eigen
	qr       qr
}

// NewSolver returns a solver that runs on the pool's threads.
func NewSolver(pool *kernel.Pool) *Solver {
	return &Solver{pool: pool}
}

// Bytes returns the size of the workspace that the solver holds.
func (s *Solver) Bytes() int64 {
	return s.space.bytes()
}

func mustHaveShape(name string, m kernel.Matrix, rows, cols int) {
	if m.Rows != rows || m.Cols != cols {
		panic(fmt.Sprintf("linalg: %s is %d×%d, want %d×%d", name, m.Rows, m.Cols, rows, cols))
	}
	if m.ColStride != 1 && cols > 1 {
		panic(fmt.Sprintf("linalg: %s has column stride %d, want 1", name, m.ColStride))
	}
}

// fitsFloat32 is false of NaN too.
func fitsFloat32(x float64) bool {
	return math.Abs(x) <= math.MaxFloat32
}
