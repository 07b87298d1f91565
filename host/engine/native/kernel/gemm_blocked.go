package kernel

import (
	"math/bits"

	"github.com/klauspost/cpuid/v2"
)

// A product goes block by block through b. A block is packed into panels, each
// as wide as a tile, and stays in the second-level cache while strips of a, each
// as high as a tile, pass over it. A row-major a in float32 is never packed.
// A block is at most maxDepth factors deep, and has about blockFloats words.
const (
	maxDepth    = 512
	blockFloats = 64 << 10

	// smallFloats is the extent of an operand that stays in cache however it is laid out.
	smallFloats = 16 << 10

	// Packing b is repaid from this many rows of a, and packing a from this many panels.
	packBFromRows   = 4 * tileRows
	packAFromPanels = 2
	packedARows     = 16 * tileRows

	// prefetchRows is how many of the last rows over a block prefetch the next block.
	prefetchRows = 128
)

// wideBlockFloats is the size of a block where each costs a transposition of a, and so
// repays more of a large cache. How columns are cut changes no result.
var wideBlockFloats = max(blockFloats, min(cpuid.CPU.Cache.L2, 2<<20)/floatBytes*3/8)

// block is a part of b, ready for the tile kernels, and the part of c that it adds to.
type block struct {
	rows, cols, depth span
	panels            []panel
	bias              []float32 // of its columns, if it is the last to add to them
}

// panel is some columns of a block, in rows that are contiguous.
type panel struct {
	data               []float32
	stride, col, width int
}

func (o *operands) blocked(s *scratch, rows, cols span) {
	k, perWord := o.b.Rows, o.format.PerWord()
	depthStep := evenStep(k, maxDepth, depthPerPrefetch*perWord)
	widest := o.blockColumns(rows, o.format.Words(depthStep))
	colStep := evenStep(cols.len(), widest, active.tileWidth())
	s.reserve(o.format.Words(depthStep) * colStep)
	for col := cols.from; col < cols.to; col += colStep {
		if o.symmetric {
			rows.from = col
		}
		s.block.rows, s.block.cols = rows, span{col, min(col+colStep, cols.to)}
		for depth := 0; depth < k; depth += depthStep {
			s.block.depth = span{depth, min(depth+depthStep, k)}
			switch nextDepth, nextCol := depth+depthStep, col+colStep; {
			case nextDepth < k:
				s.nextB.start(&o.b, span{nextDepth, nextDepth + depthStep}, s.block.cols)
			case nextCol < cols.to:
				s.nextB.start(&o.b, span{0, depthStep}, span{nextCol, min(nextCol+colStep, cols.to)})
			default:
				s.nextB.start(&o.b, span{0, depthStep}, span{s.nextColumns.from, min(s.nextColumns.from+widest, s.nextColumns.to)})
			}
			o.packBlock(s)
			o.multiplyBlock(s)
		}
	}
}

// blockColumns returns the most columns for a block of that depth.
func (o *operands) blockColumns(rows span, depth int) int {
	floats := blockFloats
	if !o.aIsReady() && !o.symmetric && rows.len() >= packedARows {
		floats = wideBlockFloats
	}
	return floats / depth / active.tileWidth() * active.tileWidth()
}

// evenStep cuts n into equal steps of at most limit, a multiple of unit.
func evenStep(n, limit, unit int) int {
	if n <= limit {
		return n
	}
	return roundUp(ceilDiv(n, ceilDiv(n, limit)), unit)
}

// packBlock cuts the block into panels, and packs those that need or repay it.
// A ragged panel needs it, since the kernels read whole vectors.
func (o *operands) packBlock(s *scratch) {
	b, depth := &s.block, o.format.Words(s.block.depth.len())
	b.panels = cutPanels(b.panels[:0], b.cols)
	packed := b.panels
	if o.readsInPlace(b) {
		for ; len(packed) > 0 && packed[0].width == packed[0].stride; packed = packed[1:] {
			packed[0].data, packed[0].stride = o.b.from(b.depth.from, packed[0].col), o.b.RowStride
		}
	}
	placePanels(packed, s.packedB.take(depth*roundUp(b.cols.len(), active.lanes)), depth)
	o.pack(s, packed, b.depth)
}

// readsInPlace reports whether packing the block would cost more than it saves.
func (o *operands) readsInPlace(b *block) bool {
	rows, stride := b.rows.len(), o.b.RowStride
	switch {
	case !o.b.rowMajor() || o.format != Exact:
		return false
	case rows < packBFromRows || b.depth.len()*stride <= smallFloats:
		return true
	}
	// Rows that lie about half a page apart, or a multiple of that, crowd into a few of a cache's sets.
	const halfPage = 512
	crowded := (stride+lineFloats/2)%halfPage < lineFloats
	return active.prefetches && rows <= prefetchRows && !crowded
}

// cutPanels appends the panels of some columns, with the strides that they have when packed.
func cutPanels(panels []panel, cols span) []panel {
	set := active
	vectors := ceilDiv(cols.len(), set.lanes)
	for col := cols.from; col < cols.to; {
		across := min(vectors, set.tileVectors)
		if vectors == set.tileVectors+1 {
			across = ceilDiv(vectors, 2) // a tile of one vector is slow
		}
		stride := across * set.lanes
		panels = append(panels, panel{stride: stride, col: col, width: min(stride, cols.to-col)})
		col, vectors = col+stride, vectors-across
	}
	return panels
}

// placePanels gives each panel its part of the memory.
func placePanels(panels []panel, memory []float32, depth int) {
	for i := range panels {
		size := depth * panels[i].stride
		panels[i].data, memory = memory[:size], memory[size:]
	}
}

// pack fills panels from b, reading along its contiguous direction.
func (o *operands) pack(s *scratch, panels []panel, depth span) {
	b, chunk := &o.b, depth.len()
	if b.rowMajor() {
		chunk = 16 * o.format.PerWord()
	}
	for row := 0; row < depth.len(); row += chunk {
		rows := min(chunk, depth.len()-row)
		for _, p := range panels {
			dst, src := p.data[o.format.Words(row)*p.stride:], b.from(depth.from+row, p.col)
			switch { // a small product would feel the checks of Encode
			case o.format == Exact && b.rowMajor():
				active.copyRows(dst, p.stride, src, b.RowStride, rows, p.width)
			case o.format == Exact && b.colMajor():
				active.transpose(dst, p.stride, src, b.ColStride, p.width, rows)
			case o.format == Paired && b.rowMajor():
				active.pairAcross(dst, p.stride, src, b.RowStride, rows, p.width)
			default:
				s.Encode(o.format, Matrix{dst, p.width, o.format.Words(rows), 1, p.stride}, Matrix{src, p.width, rows, b.ColStride, b.RowStride})
			}
		}
	}
}

// multiplyBlock adds the block's part of the product to c. The first block of a
// column applies beta, and the last the bias and the ReLU.
func (o *operands) multiplyBlock(s *scratch) {
	b, t := &s.block, &s.tile
	t.depth, t.cStride, t.alpha, t.kernels = o.format.Words(b.depth.len()), o.c.RowStride, o.alpha, active.productsOf(o.format)
	t.beta, t.relu, t.bias, b.bias = 1, false, nil, nil
	if b.depth.from == 0 {
		t.beta = o.beta
	}
	if b.depth.to == o.b.Rows {
		t.relu, b.bias = o.relu, o.gatherBias(s, b.cols)
	}

	depth := b.depth
	if o.aIsPacked {
		depth = span{o.format.Words(depth.from), o.format.Words(depth.to)}
	}
	a := o.a.Block(b.rows.from, depth.from, b.rows.len(), depth.len())
	if !o.aIsReady() && (o.format != Exact || len(b.panels) >= packAFromPanels && t.depth*a.ColStride > smallFloats) {
		o.multiplyPacked(s, a)
		return
	}
	streamed := a.rowMajor() && a.Rows*a.Cols > blockFloats
	for row := 0; row < a.Rows; row += tileRows {
		if streamed {
			s.nextA.start(&a, span{row + tileRows, row + 2*tileRows}, span{0, a.Cols})
		}
		o.multiplyStrip(s, &a, row, b.rows.from+row)
	}
}

// multiplyPacked makes a ready, some strips at a time.
func (o *operands) multiplyPacked(s *scratch, a Matrix) {
	// An odd number of cache lines between rows spreads them over the cache's sets.
	words := s.tile.depth
	stride := roundUp(words, 2*lineFloats) + lineFloats
	for first := 0; first < a.Rows; first += packedARows {
		count := min(packedARows, a.Rows-first)
		packed := Matrix{s.packedA.take(count * stride), count, words, stride, 1}
		s.Encode(o.format, packed, a.Block(first, 0, count, a.Cols))
		s.nextA.start(&a, span{first + packedARows, first + 2*packedARows}, span{0, a.Cols})
		for row := 0; row < count; row += tileRows {
			o.multiplyStrip(s, &packed, row, s.block.rows.from+first+row)
		}
	}
}

// gatherBias returns the bias of some columns, or nil.
func (o *operands) gatherBias(s *scratch, cols span) []float32 {
	if o.bias.empty() {
		return nil
	}
	bias := s.vector.take(cols.len() + active.lanes)
	for j := range cols.len() {
		bias[j] = o.bias.Data[(cols.from+j)*o.bias.ColStride]
	}
	return bias
}

// multiplyStrip multiplies the block by the strip at aRow of a, into the strip at cRow of c.
func (o *operands) multiplyStrip(s *scratch, a *Matrix, aRow, cRow int) {
	b, t := &s.block, &s.tile
	t.a, t.rows = a.Data[aRow*a.RowStride:], min(tileRows, a.Rows-aRow)
	t.aRowStride, t.aColStride = a.RowStride, a.ColStride
	kernels, laneBits := &t.kernels.tiles[t.rows-1], bits.TrailingZeros(uint(active.lanes))
	for i := range b.panels {
		p := &b.panels[i]
		t.b, t.bStride, t.width = p.data, p.stride, p.width
		if o.symmetric {
			if t.width = min(p.width, cRow+t.rows-p.col); t.width <= 0 {
				return
			}
		}
		t.c = o.c.Data[cRow*t.cStride+p.col:]
		if b.bias != nil {
			t.bias = b.bias[p.col-b.cols.from:]
		}
		t.ahead = &s.nextA
		if s.nextA.done() && b.rows.to-cRow <= prefetchRows {
			t.ahead = &s.nextB
		}
		kernels[(t.width-1)>>laneBits](t)
	}
}
