package kernel

// maxTransposed is the size of the largest a that gets a row-major copy.
const maxTransposed = 2 << 20

// gainsFromTransposing reports whether a column-major a would otherwise be transposed for several blocks of b.
func (o *operands) gainsFromTransposing() bool {
	m, k, n := o.c.Rows, o.a.Cols, o.c.Cols
	return !o.a.rowMajor() && !o.symmetric && m >= packedARows && m*k <= maxTransposed && n*min(k, maxDepth) > wideBlockFloats
}

// transposition is the Job that copies a product's a to a row-major matrix. It takes the row sums on the way.
type transposition struct {
	of     *product
	memory buffer
	dst    Matrix
}

func (t *transposition) begin(of *product) {
	t.of, t.dst = of, t.memory.matrix(of.a.Rows, of.a.Cols)
}

func (t *transposition) Do(worker, workers int) {
	a := t.of.a
	from, to := Share(a.Rows, worker, workers)
	for ; from < to; from += packedARows {
		count := min(packedARows, to-from)
		Copy(t.dst.Block(from, 0, count, a.Cols), a.Block(from, 0, count, a.Cols))
		t.of.sumRows(&t.of.pool.Worker(worker).scratch, span{from, from + count})
	}
}
