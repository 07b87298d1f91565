// Package conv provides the kernels of image layers: convolution, pooling and batch-norm.
//
// Activations are float32, row-major [image][height][width][channel]. Layers are described by plain
// values (Convolution, Pooling, Norm), and an Engine runs them on a pool's threads. The same inputs
// and thread count give the same bits. Results are overwritten unless a Flag says otherwise, inputs
// are never written, and no result may overlap an input unless its method says so.
package conv

import (
	"github.com/optzoo/optzoo/host/engine/native/kernel"
)

// Shape is the size of one image.
type Shape struct{ Height, Width, Channels int }

// Pixels returns the number of positions in an image.
func (s Shape) Pixels() int { return s.Height * s.Width }

// Len returns the number of values in an image.
func (s Shape) Len() int { return s.Pixels() * s.Channels }

// Flag modifies what a convolution does with its result.
type Flag uint8

const (
	// Add adds the result to what the destination holds.
	Add Flag = 1 << iota
	// SkipBias leaves out the weights' bias column, as the tangent with respect to the input does.
	SkipBias
	// ReLU rectifies the result, after the bias and Add.
	ReLU
)

// Engine runs image kernels. It owns their workspace, which all layers share: it holds nothing from
// one call to the next, and grows to the largest need, so that a steady step allocates nothing.
// Like its pool, an Engine is used by one goroutine at a time.
type Engine struct {
	pool    *kernel.Pool
	kernels *kernelSet
	workers []scratch
	pieces  kernel.Pieces

	// Jobs live here, and not on the stack, since the pool would move them to the heap.
	lowered          loweredJob
	loweredGradient  loweredGradientJob
	direct           directJob
	directGradient   directGradientJob
	acrossBatch      acrossBatchJob
	winograd         winogradJob
	winogradGradient winogradGradientJob
	partials         partialSums
	patches          patchesJob
	pooling          poolingJob
	correlation      correlationJob
	normalize        normalizeJob
	derive           deriveJob
	columns          columns
}

// NewEngine returns an engine that runs on the pool.
func NewEngine(pool *kernel.Pool) *Engine {
	return &Engine{pool: pool, kernels: best(), workers: make([]scratch, pool.Threads())}
}

// scratch is one worker's own memory.
type scratch struct {
	kernel.Encoder
	floats                         []float32
	words                          [2][]float32 // the factors of a chunk of images, under mixed precision
	totals                         []float64
	rows                           []row
	tiles, inputTiles, outputTiles []tile
	tail                           [maxHeight]row
	product                        product
	planes                         planeProduct
	terms                          terms
	transform                      transform
	windows                        windows
	_                              [cacheLine]float32 // keeps two workers off one line
}

// cacheLine is the number of values in a cache line, and in the widest vector.
const cacheLine = 16

// grow returns n values of the buffer, which it replaces if too short.
func grow[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = make([]T, n)
	}
	return (*buffer)[:n]
}

// aligned is like grow, and starts the values on a cache line.
func aligned(buffer *[]float32, n int) []float32 {
	if len(*buffer) < n {
		*buffer = kernel.Allocate(n)
	}
	return (*buffer)[:n]
}

// takeFloats cuts n values off the front of the memory.
func takeFloats(memory *[]float32, n int) []float32 {
	front := (*memory)[:n:n]
	*memory = (*memory)[n:]
	return front
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, multiple int) int { return ceilDiv(a, multiple) * multiple }

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
