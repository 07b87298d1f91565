package kernel

import "math/bits"

// bandRows is the most queries in a band: enough to repay a trip through the keys and values,
// and few enough that their scores stay in cache.
const bandRows = 11 * tileRows

// band is some consecutive rows of a lower triangle: the scores of those queries against the
// keys that each may see. Its products leave out the tiles above the diagonal.
type band struct {
	Encoder
	format          Format
	queries         span
	positions, step int
	p, d            Matrix // the softmax and a derivative: a row for each query, a column for each key

	largest, sums [bandRows]float32
	tile          tile
	ahead         cursor
	memory        [3]buffer
}

// start comes before the first call of next.
func (b *band) start(positions int) {
	b.queries, b.positions, b.step = span{}, positions, evenStep(positions, bandRows, tileRows)
	b.p, b.d = b.memory[0].matrix(b.step, positions+tileRows), b.memory[1].matrix(b.step, positions+tileRows)
	b.tile.ahead, b.tile.kernels = &b.ahead, active.productsOf(b.format)
}

// next moves on to the next band, if there is one.
func (b *band) next() bool {
	b.queries = span{b.queries.to, min(b.queries.to+b.step, b.positions)}
	return b.queries.len() > 0
}

func (b *band) triangle() rowShape {
	return rowShape{rows: b.queries.len(), cols: b.queries.from + 1, growth: 1, stride: b.p.RowStride}
}

// softmax replaces the scores in p by their softmax.
func (b *band) softmax() {
	shape, largest, sums := b.triangle(), b.largest[:], b.sums[:]
	active.rowMax(shape, largest, b.p.Data)
	active.rowExp(shape, sums, b.p.Data, largest)
	active.rowDivide(shape, b.p.Data, sums)
	b.mask(b.p)
}

// softmaxGrad multiplies d by the Jacobian of the softmax, which is symmetric.
func (b *band) softmaxGrad() {
	active.rowDot(b.triangle(), b.sums[:], b.p.Data, b.d.Data)
	active.softmaxGrad(b.triangle(), b.d.Data, b.p.Data, b.sums[:])
	b.mask(b.d)
}

// mask clears as much above the diagonal as a tile on it reads.
func (b *band) mask(m Matrix) {
	for i := range b.queries.len() {
		*(*[tileRows]float32)(m.from(i, b.queries.from+i+1)) = [tileRows]float32{}
	}
}

// words makes m the first factor of a product. It keeps m's layout, and is valid until the next call.
func (b *band) words(m Matrix) Matrix {
	if b.format == Exact {
		return m
	}
	var words Matrix
	if count := b.format.Words(m.Cols); m.ColStride == 1 {
		words = b.memory[2].matrix(m.Rows, count)
	} else {
		words = b.memory[2].matrix(count, m.Rows).T()
	}
	b.Encode(b.format, words, m)
	return words
}

// seen is the part of p or d that the band's queries may see. What lies beyond the mask is stale, and never multiplied.
func (b *band) seen(m Matrix) Matrix { return m.Block(0, 0, b.queries.len(), b.queries.to) }

// score computes dst = alpha·q·kT + beta·dst, for the band's rows of q.
func (b *band) score(dst Matrix, alpha float32, q, kT Matrix, beta float32) {
	q = b.words(q.Block(b.queries.from, 0, b.queries.len(), q.Cols))
	t, width := b.product(alpha, q, kT, beta, dst), active.tileWidth()
	t.depth = q.Cols
	for key := 0; key < b.queries.to; key += width {
		t.b = kT.Data[key:]
		for query := b.queries.from; query < b.queries.to; query += tileRows {
			t.rows = min(tileRows, b.queries.to-query)
			if t.width = min(width, query+t.rows-key); t.width > 0 {
				t.a, t.c = q.from(query-b.queries.from, 0), dst.from(query-b.queries.from, key)
				t.run()
			}
		}
	}
}

// gather computes dst = alpha·weights·v + beta·dst, for the band's rows of dst.
func (b *band) gather(dst Matrix, alpha float32, weights, v Matrix, beta float32) {
	weights = b.words(b.seen(weights))
	t := b.product(alpha, weights, v, beta, dst)
	for query := b.queries.from; query < b.queries.to; query += tileRows {
		t.rows = min(tileRows, b.queries.to-query)
		t.a, t.depth = weights.from(query-b.queries.from, 0), b.format.Words(query+t.rows)
		t.runAcross(v.Data, dst.from(query, 0), dst.Cols)
	}
}

// scatter adds alpha·weightsᵀ·q to dst, for the band's rows of q. It overwrites the rows
// of the keys that no earlier band could see. Bands and tiles begin at even rows, and so at whole words.
func (b *band) scatter(dst Matrix, alpha float32, weights, q Matrix) {
	weights = b.words(b.seen(weights).T())
	t, words := b.product(alpha, weights, q, 1, dst), b.format.Words
	for key := 0; key < b.queries.to; key += tileRows {
		if key >= b.queries.from {
			t.beta = 0
		}
		first := max(key, b.queries.from)
		t.rows = min(tileRows, b.queries.to-key)
		t.a, t.depth = weights.from(key, words(first-b.queries.from)), words(b.queries.to-first)
		t.runAcross(q.from(words(first), 0), dst.from(key, 0), dst.Cols)
	}
}

// product gives the tile the factors and strides of c = alpha·x·y + beta·c.
func (b *band) product(alpha float32, x, y Matrix, beta float32, c Matrix) *tile {
	t := &b.tile
	t.alpha, t.beta = alpha, beta
	t.aRowStride, t.aColStride, t.bStride, t.cStride = x.RowStride, x.ColStride, y.RowStride, c.RowStride
	return t
}

// runAcross computes a strip of c, tile by tile.
func (t *tile) runAcross(b, c []float32, cols int) {
	width := active.tileWidth()
	for col := 0; col < cols; col += width {
		t.b, t.c, t.width = b[col:], c[col:], min(width, cols-col)
		t.run()
	}
}

func (t *tile) run() {
	t.kernels.tiles[t.rows-1][(t.width-1)>>bits.TrailingZeros(uint(active.lanes))](t)
}
