package kernel

import (
	"math"
	"slices"
)

// A product is cut along its depth when that is deepRatio times its other sizes,
// and c is small enough for each thread to have a copy.
const (
	deepRatio      = 8
	maxPartialSize = 256 << 10
)

// Threads help each other out where each has the work of so many hand-offs, by pieces of so many columns.
const (
	helpFromHandOffs = 256
	pieceColumns     = 64
)

// product is the Job of one multiplication. Each thread takes a rectangle of c
// or, if deep, a part of the depth. No thread waits for another.
type product struct {
	operands
	pool               *Pool
	rowParts, colParts int
	deep               bool
	backlogs           []backlog // one for each rectangle, if threads help each other out
	packing            packingOfA
	partials           []buffer // each worker's term of a deep product
}

func (p *Pool) multiply(format Format) {
	job := &p.product
	job.format = format
	job.check()
	if c := job.wholeRows(); c.empty() {
		return
	}
	m, k, n := job.c.Rows, job.a.Cols, job.c.Cols
	// Elements cost what they do in an elementwise pass. So a thin product gets the threads of the passes
	// around it, and rows stay in their thread's cache.
	cost := m*k*n + ElementCost*(m*k+k*n+m*n)
	job.pool = p
	job.plan(p.workersFor(cost))
	if !job.deep && p.isSerial(cost < briefCost) {
		job.plan(1) // one thread would pack the same operand for each of its shares
	}
	if !job.deep && job.gainsFromPackingA() {
		job.packing.begin(job)
		p.RunSized(&job.packing, m*k*ElementCost)
		job.a, job.aIsPacked, job.rowSums = job.packing.dst, true, false
	}
	job.openBacklogs(cost)
	p.run(job, job.rowParts*job.colParts, cost < briefCost)
	if job.deep {
		p.RunSized((*partialSum)(job), m*n*ElementCost)
	}
}

// plan chooses how to cut the product.
func (p *product) plan(threads int) {
	p.rowParts, p.colParts, p.deep = 1, 1, false
	m, k, n := p.c.Rows, p.a.Cols, p.c.Cols
	deep := k >= deepRatio*max(m, n) || p.byDepth && k >= 2*threads*min(m, n)
	switch {
	case threads == 1:
	case deep && m*n <= maxPartialSize && p.bias.empty() && !p.relu:
		p.rowParts, p.deep = threads, true
	case p.symmetric:
		p.colParts = threads
	default:
		p.planGrid(threads)
	}
}

// planGrid finds the grid whose largest rectangle is the cheapest. Threads that
// share columns each pack the same b; those that share rows each read the same a.
func (p *product) planGrid(threads int) {
	const moveCost = 6 // of packing one element, in multiply-adds
	best, vectors := math.MaxInt, ceilDiv(p.c.Cols, active.lanes)
	for colParts := 1; colParts <= min(threads, vectors); colParts++ {
		rowParts := min(threads/colParts, p.c.Rows)
		rows, across := ceilDiv(p.c.Rows, rowParts), ceilDiv(vectors, colParts)
		if cost := (rows+moveCost)*across + rows/2; cost < best {
			best, p.rowParts, p.colParts = cost, rowParts, colParts
		}
	}
}

// openBacklogs lets threads help each other out, unless narrow pieces would each pack a again.
// An element of c gets the same bits in whichever piece it falls.
func (p *product) openBacklogs(cost int) {
	parts := p.rowParts * p.colParts
	if parts == 1 || cost < parts*helpFromHandOffs*p.pool.handOffCost || p.deep || p.symmetric || !p.aIsReady() || p.suitsSwapping() {
		p.backlogs = p.backlogs[:0]
		return
	}
	p.backlogs = slices.Grow(p.backlogs[:0], parts)[:parts]
	for part := range parts {
		_, cols := p.rectangle(part)
		p.backlogs[part].reset(span{0, ceilDiv(cols.len(), pieceColumns)})
	}
}

// Do computes one thread's part.
func (p *product) Do(worker, workers int) {
	s := &p.pool.Worker(worker).scratch
	s.nextColumns = span{}
	if p.deep {
		p.computePartial(s, worker)
		return
	}
	if len(p.backlogs) == 0 {
		rows, cols := p.rectangle(worker)
		p.compute(s, rows, cols)
	}
	for i := range p.backlogs {
		p.computeBacklog(s, (worker+i)%workers, i > 0)
	}
	if p.rowSums {
		from, to := Share(p.c.Rows, worker, workers)
		p.sumRows(s, span{from, to})
	}
}

// computeBacklog computes what is left of a rectangle.
func (p *product) computeBacklog(s *scratch, part int, fromBack bool) {
	rows, cols := p.rectangle(part)
	vectors, pieces := ceilDiv(cols.len(), active.lanes), ceilDiv(cols.len(), pieceColumns)
	column := func(piece int) int { return min(cols.from+vectors*piece/pieces*active.lanes, cols.to) }
	for {
		taken, next := p.backlogs[part].take(fromBack)
		if taken.len() == 0 {
			return
		}
		s.nextColumns = span{column(next.from), column(next.to)}
		p.compute(s, rows, span{column(taken.from), column(taken.to)})
	}
}

func (p *product) rectangle(part int) (rows, cols span) {
	if p.rowParts*p.colParts == 1 { // the divisions below would show in a tiny product
		return span{0, p.c.Rows}, span{0, p.c.Cols}
	}
	rows.from, rows.to = Share(p.c.Rows, part/p.colParts, p.rowParts)
	cols = span{p.firstColumn(part % p.colParts), p.firstColumn(part%p.colParts + 1)}
	if p.symmetric {
		rows.from = cols.from
	}
	return rows, cols
}

// firstColumn is where a part begins, at a whole vector. The parts of a
// triangle have equal areas.
func (p *product) firstColumn(part int) int {
	n := p.c.Cols
	switch part {
	case 0:
		return 0
	case p.colParts:
		return n
	}
	fraction := float64(part) / float64(p.colParts)
	if p.symmetric {
		fraction = 1 - math.Sqrt(1-fraction)
	}
	return min(n, int(fraction*float64(ceilDiv(n, active.lanes))+0.5)*active.lanes)
}

// computePartial multiplies over a part of the depth: worker 0 into c, and the
// others into matrices of their own.
func (p *product) computePartial(s *scratch, worker int) {
	m, n := p.c.Rows, p.c.Cols
	from, to := Share(p.a.Cols, worker, p.rowParts)
	part := p.operands
	part.a, part.b = p.a.Block(0, from, m, to-from), p.b.Block(from, 0, to-from, n)
	if worker > 0 {
		part.c, part.beta = p.partial(worker), 0
		part.c.Cols = n
	}
	part.compute(s, span{0, m}, span{0, n})
	part.sumRows(s, span{0, m})
}

// partial is a worker's term of a deep product, in whole rows.
func (p *product) partial(worker int) Matrix {
	c := p.wholeRows()
	return Dense(p.partials[worker].take(c.Rows*c.Cols), c.Rows, c.Cols)
}

// partialSum is the Job that adds a deep product's terms in order, some rows on each thread.
type partialSum product

func (p *partialSum) Do(worker, workers int) {
	c := p.wholeRows()
	from, to := Share(c.Rows, worker, workers)
	for part := 1; part < p.rowParts; part++ {
		partial := (*product)(p).partial(part)
		if c.RowStride == c.Cols {
			sums := c.Data[from*c.Cols : to*c.Cols]
			Axpby(sums, 1, sums, 1, partial.Data[from*c.Cols:])
			continue
		}
		for i := from; i < to; i++ {
			Axpby(c.Row(i), 1, c.Row(i), 1, partial.Row(i))
		}
	}
}
