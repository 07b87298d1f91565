package modes

import (
	"iter"
	"slices"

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
	// The tile has its rows and columns once for each place in a kernel or a stack. Each is so far down and across from the last.
	rows, cols           Span
	places, down, across int
	// inPlace says that the tile is a matrix as it lies in the block. The elements of any other
	// run over the kernel, the inputs and the outputs: the opposite of PyTorch's order.
	inPlace bool
	// outputsFirst swaps the last two, as a transposed convolution does. A stack does too, and so is in PyTorch's own order.
	outputsFirst bool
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

// Tensors yields the blocks, with those that are one tensor in PyTorch joined: a stack's matrices lie one below the other.
func Tensors(blocks []sdk.Block) iter.Seq[sdk.Block] {
	return func(yield func(sdk.Block) bool) {
		for len(blocks) > 0 {
			block, count := blocks[0], 1
			for count < block.Stack && !blocks[count].Vector { // a user may have made one a vector
				count++
			}
			block.Rows, block.Stack, blocks = count*block.Rows, count, blocks[count:]
			if !yield(block) {
				return
			}
		}
	}
}

// Parameters returns the tensors that PyTorch makes of one of [Tensors]: the weight, and then any bias.
func Parameters(block sdk.Block) []Tile {
	vector := Tile{Shape: Shape{block.Rows}, block: block, rows: Span{0, block.Rows}, cols: Span{block.Cols - 1, 1}, places: 1}
	if block.Vector || block.FanIn() == 0 {
		return []Tile{vector}
	}
	weight := leftmost(block, block.FanIn())
	switch {
	case block.IsConvolution():
		weight = convolution(block)
	case block.Stack > 1:
		weight = stack(block)
	}
	if block.Bias {
		return []Tile{weight, vector}
	}
	return []Tile{weight}
}

func convolution(block sdk.Block) Tile {
	kernel := Shape{block.Kernel[0], block.Kernel[1]}
	if block.Depth > 1 {
		kernel = append(Shape{block.Depth}, kernel...)
	}
	channels := block.FanIn() / block.Places()
	t := Tile{block: block, rows: Span{0, block.Rows}, cols: Span{0, channels}, places: block.Places(), across: channels}
	t.Shape, t.colMode, t.rowMode = append(kernel, channels, block.Rows), len(kernel), len(kernel)+1
	if block.Transposed {
		t.Shape[t.colMode], t.Shape[t.rowMode] = block.Rows, channels
		t.colMode, t.rowMode, t.outputsFirst = t.rowMode, t.colMode, true
	}
	return t
}

func stack(block sdk.Block) Tile {
	rows := block.Rows / block.Stack
	return Tile{
		Shape: Shape{block.Stack, rows, block.Cols}, block: block, outputsFirst: true,
		rows: Span{0, rows}, cols: Span{0, block.Cols}, places: block.Stack, down: rows, rowMode: 1, colMode: 2,
	}
}

// Merged returns the tile with neighbouring modes joined for as long as their product is at most
// longest, from PyTorch's last toward its first. Modes of length 1 always go.
func (t Tile) Merged(longest int) Tile {
	if t.inPlace {
		if t.Shape.size() > longest && min(t.rows.Count, t.cols.Count) > 1 {
			return t
		}
		t.Shape, t.inPlace, t.rowMode, t.colMode = Shape{t.Shape.size()}, false, 0, 0
		return t
	}
	if t.down > 0 {
		return t.reversed().mergedFromTheFirst(longest).reversed()
	}
	return t.mergedFromTheFirst(longest)
}

func (t Tile) mergedFromTheFirst(longest int) Tile {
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

// reversed lists the modes in the opposite order. It moves no element, so it must be undone.
func (t Tile) reversed() Tile {
	last := len(t.Shape) - 1
	t.Shape, t.rowMode, t.colMode = slices.Clone(t.Shape), last-t.rowMode, last-t.colMode
	slices.Reverse(t.Shape)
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
	t.Shape = slices.Clone(t.Shape)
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
	rows, cols := t.packedSides()
	packed := h.Zeros(t.places*rows, cols)
	for place := range t.places {
		packed.Slice(place*rows, rows).Set(t.asPacked(x, place))
	}
	return t.Shape.matrix(packed)
}

// Write sets the tile's part of x to a result of [Shape.Multiply] or [Shape.Product].
func (t Tile) Write(x sdk.Tensor, value sdk.Operand) {
	if t.inPlace {
		t.at(x, 0).Assign(value)
		return
	}
	rows, cols := t.packedSides()
	packed := computed(value).Reshape(t.places*rows, cols)
	for place := range t.places {
		t.asPacked(x, place).Set(packed.Slice(place*rows, rows))
	}
}

// packedSides returns the shape of [Tile.asPacked].
func (t Tile) packedSides() (rows, cols int) {
	if t.outputsFirst {
		return t.rows.Count, t.cols.Count
	}
	return t.cols.Count, t.rows.Count
}

// asPacked returns one place of the tile, with its two modes in their order.
func (t Tile) asPacked(x sdk.Tensor, place int) sdk.Tensor {
	if t.outputsFirst {
		return t.at(x, place)
	}
	return t.at(x, place).T()
}

// at returns the tile's outputs × inputs at one place.
func (t Tile) at(x sdk.Tensor, place int) sdk.Tensor {
	return t.block.Of(x).Part(place*t.down+t.rows.First, place*t.across+t.cols.First, t.rows.Count, t.cols.Count)
}
