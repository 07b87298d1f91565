// Package conv provides the kernels of image layers: convolution, pooling and batch-norm.
//
// Activations are float32, row-major [image][height][width][channel]. Layers are described by plain
// values (Convolution, Pooling, Norm), and an Engine runs them on a pool's threads. The same inputs
// and thread count give the same bits. Results are overwritten unless a Flag says otherwise, inputs
// are never written, and no result may overlap an input unless its method says so.
package conv

import "github.com/optzoo/optzoo/host/kernel"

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
	patches []float32
}

// NewEngine returns an engine that runs on the pool.
func NewEngine(pool *kernel.Pool) *Engine { return &Engine{pool: pool} }

// grow returns n values of the buffer, which it replaces if too short.
func grow(buffer *[]float32, n int) []float32 {
	if len(*buffer) < n {
		*buffer = make([]float32, n)
	}
	return (*buffer)[:n]
}
