package kernel

import "math/bits"

// A product goes block by block through b. A block is packed into panels, each
// as wide as a tile, and stays in the second-level cache while strips of a, each
// as high as a tile, pass over it. A row-major a is never packed.

var (
	maxDepth    = 400
	blockFloats = 96 << 10

	// Packing must be repaid by enough strips over a block of b, or enough panels by a strip of a.
	packBStrips = 4
	packAPanels = 3
	// smallFloats is the size of an operand that stays in cache however it is laid out.
	smallFloats = 16 << 10

	packedARows = 16 * tileRows
	packChunk   = 16
)

// block is a part of b, ready for the tile kernels.
type block struct {
	cols, depth span
	panels      []panel
}

// panel is some columns of a block, in rows that are contiguous.
type panel struct {
	data               []float32
	stride, col, width int
}

func (o *operands) blocked(s *scratch, rows, cols span) {
	k, tileWidth := o.a.Cols, active.tileVectors*active.lanes
	depthStep := evenStep(k, maxDepth, 4)
	colStep := evenStep(cols.len(), blockFloats/depthStep/tileWidth*tileWidth, tileWidth)
	for col := cols.from; col < cols.to; col += colStep {
		s.block.cols = span{col, min(col+colStep, cols.to)}
		if o.symmetric {
			rows.from = col
		}
		for depth := 0; depth < k; depth += depthStep {
			s.block.depth = span{depth, min(depth+depthStep, k)}
			o.prepareBlock(s, rows.len())
			o.multiplyBlock(s, rows)
		}
	}
}

// evenStep cuts n into equal steps of at most limit, a multiple of unit.
func evenStep(n, limit, unit int) int {
	if n <= limit {
		return n
	}
	return roundUp(ceilDiv(n, ceilDiv(n, limit)), unit)
}

// prepareBlock cuts the block into panels, and packs those that need or repay it.
func (o *operands) prepareBlock(s *scratch, rows int) {
	b, set := &s.block, active
	depth, vectors := b.depth.len(), ceilDiv(b.cols.len(), set.lanes)
	inPlace := o.b.rowMajor() && (rows < packBStrips*tileRows || depth*o.b.RowStride <= smallFloats)
	packed := s.packedB.take(depth * vectors * set.lanes)

	b.panels = b.panels[:0]
	firstPacked := 0
	for col := b.cols.from; col < b.cols.to; {
		across := min(vectors, set.tileVectors)
		if vectors == set.tileVectors+1 {
			across = ceilDiv(vectors, 2) // a tile of one vector is slow
		}
		padded := across * set.lanes
		next := panel{o.b.from(b.depth.from, col), o.b.RowStride, col, min(padded, b.cols.to-col)}
		if inPlace && (depth-1)*next.stride+padded <= len(next.data) && next.width == padded {
			firstPacked++
		} else {
			next.data, next.stride, packed = packed[:depth*padded], padded, packed[depth*padded:]
		}
		b.panels = append(b.panels, next)
		col, vectors = col+next.width, vectors-across
	}
	pack(b.panels[firstPacked:], o.b, b.depth)
}

// pack fills panels from b, reading along its contiguous direction.
func pack(panels []panel, b Matrix, depth span) {
	if b.rowMajor() {
		for row := 0; row < depth.len(); row += packChunk {
			rows := min(packChunk, depth.len()-row)
			for _, p := range panels {
				active.copyRows(p.data[row*p.stride:], p.stride, b.from(depth.from+row, p.col), b.RowStride, rows, p.width)
			}
		}
		return
	}
	for _, p := range panels {
		if b.colMajor() {
			active.transpose(p.data, p.stride, b.from(depth.from, p.col), b.ColStride, p.width, depth.len())
		} else {
			copyStrided(Matrix{p.data, depth.len(), p.width, p.stride, 1}, b.Block(depth.from, p.col, depth.len(), p.width))
		}
	}
}

// multiplyBlock adds the block's part of the product to some rows of c.
func (o *operands) multiplyBlock(s *scratch, rows span) {
	b, t := &s.block, &s.tile
	t.depth, t.cStride, t.alpha = b.depth.len(), o.c.RowStride, o.alpha
	t.beta, t.relu, t.bias = 1, false, nil
	if b.depth.from == 0 {
		t.beta = o.beta
	}
	var bias []float32
	if b.depth.to == o.a.Cols {
		t.relu = o.relu
		bias = o.gatherBias(s)
	}

	a := o.a.Block(rows.from, b.depth.from, rows.len(), t.depth)
	if a.rowMajor() || len(b.panels) < packAPanels || t.depth*a.ColStride <= smallFloats {
		o.multiplyStrips(s, a, rows.from, bias)
		return
	}
	// An odd number of cache lines between rows spreads them over the cache's sets.
	stride := roundUp(t.depth, 2*lineFloats) + lineFloats
	for row := 0; row < a.Rows; row += packedARows {
		count := min(packedARows, a.Rows-row)
		packed := Matrix{s.packedA.take(count * stride), count, t.depth, stride, 1}
		Copy(packed, a.Block(row, 0, count, t.depth))
		o.multiplyStrips(s, packed, rows.from+row, bias)
	}
}

// gatherBias returns the bias of the block's columns, or nil.
func (o *operands) gatherBias(s *scratch) []float32 {
	if o.bias.empty() {
		return nil
	}
	cols := s.block.cols
	bias := s.vector.take(cols.len() + active.lanes)
	for j := range cols.len() {
		bias[j] = o.bias.Data[(cols.from+j)*o.bias.ColStride]
	}
	return bias
}

// multiplyStrips multiplies the block by a, whose rows are those of c from firstRow on.
func (o *operands) multiplyStrips(s *scratch, a Matrix, firstRow int, bias []float32) {
	t, set := &s.tile, active
	laneBits := bits.TrailingZeros(uint(set.lanes))
	t.aRowStride, t.aColStride = a.RowStride, a.ColStride
	for i := 0; i < a.Rows; i += tileRows {
		row := firstRow + i
		t.a, t.rows = a.Data[i*a.RowStride:], min(tileRows, a.Rows-i)
		kernels := &set.tiles[t.rows-1]
		for index := range s.block.panels {
			p := &s.block.panels[index]
			t.b, t.bStride, t.width = p.data, p.stride, p.width
			if o.symmetric {
				if t.width = min(p.width, row+t.rows-p.col); t.width <= 0 {
					break
				}
			}
			t.c = o.c.Data[row*t.cStride+p.col:]
			if bias != nil {
				t.bias = bias[p.col-s.block.cols.from:]
			}
			kernels[(t.width-1)>>laneBits](t)
		}
	}
}
