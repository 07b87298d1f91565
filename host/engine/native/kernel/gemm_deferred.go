package kernel

import "fmt"

// DeferredOuter is a SumOuter that has packed its operands, so that any thread can finish any of its rows later.
// A caller that goes on to read the rows while they are in cache saves them a trip through memory.
// The zero value is ready for use, and keeps its memory from one product to the next.
type DeferredOuter struct {
	source  operands // until they are packed
	pool    *Pool
	kernels *products
	c       Matrix
	a       Matrix
	panels  []panel
	sums    []float32 // of a's rows, or empty

	packedA, packedB, sumMemory buffer
}

// DeferredRows is a good number of rows to finish at a time.
const DeferredRows = 4 * tileRows

// WorthDeferring reports whether the result of SumOuter(a, b, c) would not stay in cache, its operands
// and a band of its rows would, and there are bands enough to keep every thread busy.
func (p *Pool) WorthDeferring(a, b Matrix) bool {
	const leastResult, mostOfB, resultPerOperands, mostOfBand, bandsPerThread = 256 << 10, 256 << 10, 3, 128 << 10, 4
	m, k, n := a.Cols, a.Rows, b.Cols
	if DeferredRows*n > mostOfBand || m < bandsPerThread*DeferredRows*p.Threads() {
		return false
	}
	return k > 0 && k <= maxDepth && m*n >= leastResult && k*n <= mostOfB && resultPerOperands*k*(m+n) <= m*n
}

// DeferOuter prepares SumOuter(a, b, c), after which a and b may change. FinishRows completes it.
func (m Multiplier) DeferOuter(d *DeferredOuter, a, b, c Matrix) {
	d.source = outerOperands(a, b, c)
	d.source.check()
	d.source.format = m.format
	words := m.format.Words(a.Rows)
	d.pool, d.kernels, d.c, d.a, d.sums = m.pool, active.productsOf(m.format), c, d.packedA.matrix(c.Rows, words), nil
	if d.source.rowSums {
		d.sums = d.sumMemory.take(c.Rows)
	}
	d.panels = cutPanels(d.panels[:0], span{0, b.Cols})
	placePanels(d.panels, d.packedB.take(words*roundUp(b.Cols, active.lanes)), words)
	m.pool.RunSized((*deferredPacking)(d), a.Rows*(c.Rows+b.Cols)*ElementCost)
	d.source = operands{}
}

// Result returns the c of the last DeferOuter.
func (d *DeferredOuter) Result() Matrix { return d.c }

// Bytes is the memory that d holds.
func (d *DeferredOuter) Bytes() int64 {
	return floatBytes * int64(len(d.packedA.data)+len(d.packedB.data)+len(d.sumMemory.data))
}

// deferredPacking is the Job of DeferOuter.
type deferredPacking DeferredOuter

func (d *deferredPacking) Do(worker, workers int) {
	s, depth := &d.pool.Worker(worker).scratch, d.source.b.Rows
	from, to := Share(len(d.panels), worker, workers)
	d.source.pack(s, d.panels[from:to], span{0, depth})

	from, to = Share(d.a.Rows, worker, workers)
	rows := d.source.a.Block(from, 0, to-from, depth)
	s.Encode(d.source.format, d.a.Block(from, 0, to-from, d.a.Cols), rows)
	if d.sums != nil {
		ColumnSums(d.sums[from:to], rows.T())
	}
}

// FinishRows computes rows of a deferred product from first on, on one thread. They go to dst, which is
// a block of the Result or a stand-in for it. Between its multiply-adds it prefetches the operands of the caller's update.
func (p *Pool) FinishRows(d *DeferredOuter, first int, dst Matrix, upcoming [][]float32) {
	dst.check()
	if dst.Cols != d.c.Cols || !dst.rowMajor() {
		panic(fmt.Sprintf("kernel: rows of %d elements with ColStride %d cannot take those of %d", dst.Cols, dst.ColStride, d.c.Cols))
	}
	defer FlushDenormals()()
	a, s := d.a.Block(first, 0, dst.Rows, d.a.Cols), &p.Worker(0).scratch
	s.nextA = cursor{}
	t, pace := &s.tile, linesToWriteFor(a.Cols, len(upcoming))
	*t = tile{depth: a.Cols, aRowStride: a.RowStride, aColStride: 1, cStride: dst.RowStride, alpha: 1, ahead: &s.nextA, kernels: d.kernels}
	for _, b := range d.panels {
		t.b, t.bStride, t.width = b.data, b.stride, b.width
		for row := 0; row < a.Rows; row += tileRows {
			if s.nextA.done() && len(upcoming) > 0 {
				s.nextA.startToWrite(upcoming[0], pace)
				upcoming = upcoming[1:]
			}
			t.a, t.rows = a.Data[row*a.RowStride:], min(tileRows, a.Rows-row)
			t.c = dst.Data[row*dst.RowStride+b.col:]
			t.run()
		}
	}
	if d.sums != nil {
		for i, sum := range d.sums[first:][:dst.Rows] {
			dst.Set(i, dst.Cols-1, sum)
		}
	}
}
