package modes

import (
	"iter"

	"github.com/optzoo/optzoo/sdk"
)

// Span is a run of rows, columns or channels.
type Span struct{ First, Count int }

// Evenly cuts a length into the fewest spans that are no longer than longest, so that a bias is never alone in one.
func Evenly(length, longest int) []Span {
	spans := make([]Span, (length-1)/longest+1)
	for i := range spans {
		first, end := i*length/len(spans), (i+1)*length/len(spans)
		spans[i] = Span{First: first, Count: end - first}
	}
	return spans
}

// Tile is a part of a block of θ, seen as a tensor.
type Tile struct {
	Shape Shape

	block sdk.Block
	// A convolution's tile has its columns once for each place in the kernel, channels apart.
	rows, cols       Span
	places, channels int
	// inPlace says that the tile is a matrix as it lies in the block. The elements of any other
	// run over the kernel, the inputs and the outputs: the opposite of PyTorch's order.
	inPlace bool
	// The modes that hold the outputs and the inputs.
	rowMode, colMode int
}

// Whole returns a block as a matrix, with any bias as its last column.
func Whole(block sdk.Block) Tile { return leftmost(block, block.Cols) }

func leftmost(block sdk.Block, cols int) Tile {
	return Tile{
		Shape: Shape{block.Rows, cols}, block: block,
		rows: Span{0, block.Rows}, cols: Span{0, cols}, places: 1, inPlace: true, colMode: 1,
	}
}

// Parameters returns the tensors that PyTorch makes of a block: the weight, and then any bias.
func Parameters(block sdk.Block) []Tile {
	vector := Tile{Shape: Shape{block.Rows}, block: block, rows: Span{0, block.Rows}, cols: Span{block.Cols - 1, 1}, places: 1}
	if block.Vector || block.FanIn() == 0 {
		return []Tile{vector}
	}
	weight := leftmost(block, block.FanIn())
	if block.IsConvolution() {
		weight.places = block.Kernel[0] * block.Kernel[1]
		weight.channels = block.FanIn() / weight.places
		weight.cols.Count = weight.channels
		weight.Shape = Shape{block.Kernel[0], block.Kernel[1], weight.channels, block.Rows}
		weight.inPlace, weight.colMode, weight.rowMode = false, 2, 3
	}
	if block.Bias {
		return []Tile{weight, vector}
	}
	return []Tile{weight}
}

// Merged returns the tile with neighbouring modes joined for as long as their product is at most
// longest, from the kernel's toward the outputs. Modes of length 1 always go.
func (t Tile) Merged(longest int) Tile {
	if t.inPlace {
		if t.Shape.size() > longest && min(t.rows.Count, t.cols.Count) > 1 {
			return t
		}
		t.Shape, t.inPlace, t.rowMode, t.colMode = Shape{t.Shape.size()}, false, 0, 0
		return t
	}
	merged, into := Shape{1}, make([]int, len(t.Shape))
	for mode, length := range t.Shape {
		if last := &merged[len(merged)-1]; *last == 1 || length == 1 || *last*length <= longest {
			*last *= length
		} else {
			merged = append(merged, length)
		}
		into[mode] = len(merged) - 1
	}
	t.Shape, t.rowMode, t.colMode = merged, into[t.rowMode], into[t.colMode]
	return t
}

// Cut yields the tiles that result when split cuts a tile's outputs and inputs. A kernel stays whole.
func (t Tile) Cut(split func(length int) []Span) iter.Seq[Tile] {
	return func(yield func(Tile) bool) {
		for _, rows := range split(t.rows.Count) {
			for _, cols := range split(t.cols.Count) {
				if !yield(t.part(rows, cols)) {
					return
				}
			}
		}
	}
}

func (t Tile) part(rows, cols Span) Tile {
	t.Shape = append(Shape(nil), t.Shape...)
	t.Shape[t.rowMode] = t.Shape[t.rowMode] / t.rows.Count * rows.Count
	t.Shape[t.colMode] = t.Shape[t.colMode] / t.cols.Count * cols.Count
	t.rows, t.cols = Span{t.rows.First + rows.First, rows.Count}, Span{t.cols.First + cols.First, cols.Count}
	return t
}

// Read returns the tile's part of x, a tensor in the shape of θ. It is a view if the tile is, or was cut from, a [Whole] block.
func (t Tile) Read(h *sdk.Host, x sdk.Tensor) sdk.Tensor {
	if t.inPlace {
		return t.at(x, 0)
	}
	packed := h.Zeros(t.places*t.cols.Count, t.rows.Count)
	for place := range t.places {
		packed.Slice(place*t.cols.Count, t.cols.Count).Set(t.at(x, place).T())
	}
	return t.Shape.matrix(packed)
}

// Write sets the tile's part of x to a result of [Shape.Multiply] or [Shape.Product].
func (t Tile) Write(x sdk.Tensor, value sdk.Operand) {
	if t.inPlace {
		t.at(x, 0).Assign(value)
		return
	}
	packed := computed(value).Reshape(t.places*t.cols.Count, t.rows.Count)
	for place := range t.places {
		t.at(x, place).T().Set(packed.Slice(place*t.cols.Count, t.cols.Count))
	}
}

// at returns the tile's outputs × inputs at one place in the kernel.
func (t Tile) at(x sdk.Tensor, place int) sdk.Tensor {
	return t.block.Of(x).Part(t.rows.First, place*t.channels+t.cols.First, t.rows.Count, t.cols.Count)
}
