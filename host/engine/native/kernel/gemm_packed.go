package kernel

// maxPackedA is the size, in words, of the largest a that is packed whole.
const maxPackedA = 2 << 20

// aIsReady reports whether a is as the tiles like it: row-major, and in the product's format.
func (o *operands) aIsReady() bool { return o.aIsPacked || o.format == Exact && o.a.rowMajor() }

// gainsFromPackingA reports whether a would otherwise be packed again for each of several blocks of b.
func (o *operands) gainsFromPackingA() bool {
	m, words, n := o.c.Rows, o.format.Words(o.b.Rows), o.c.Cols
	return !o.aIsReady() && !o.symmetric && m >= packedARows && m*words <= maxPackedA && n*o.format.Words(min(o.b.Rows, maxDepth)) > wideBlockFloats
}

// packingOfA is the Job that makes a product's a ready. It takes the row sums on the way.
type packingOfA struct {
	of     *product
	memory buffer
	dst    Matrix
}

func (p *packingOfA) begin(of *product) {
	p.of, p.dst = of, p.memory.matrix(of.a.Rows, of.format.Words(of.a.Cols))
}

func (p *packingOfA) Do(worker, workers int) {
	a, s := p.of.a, &p.of.pool.Worker(worker).scratch
	from, to := Share(a.Rows, worker, workers)
	for ; from < to; from += packedARows {
		count := min(packedARows, to-from)
		s.Encode(p.of.format, p.dst.Block(from, 0, count, p.dst.Cols), a.Block(from, 0, count, a.Cols))
		p.of.sumRows(s, span{from, from + count})
	}
}
