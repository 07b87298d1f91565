package nn

import "github.com/optzoo/optzoo/host/engine/native/kernel"

const (
	// A chunk has enough rows to repay Syrk's trip through its result, and little
	// more, so that it stays in cache.
	chunkRows, chunkValues = 1024, 1 << 16
	// Up to this side, a moment is too small to cut among the workers. Each sums one of
	// its own, over a share of the examples.
	narrowSide = 640
)

// InputMoment overwrites dst, Cols × Cols, with the mean of aaᵀ over the rows a of LayerInputs.
func (p *Pass) InputMoment(block int, dst kernel.Matrix) {
	p.recall()
	m := p.matrix(block)
	p.work.moment(momentJob{block: m, side: m.Cols, examples: p.rows}, dst)
}

// SignalMoment overwrites dst, Rows × Rows, with the mean of ssᵀ over the rows s of LayerSignals.
func (p *Pass) SignalMoment(block int, dst kernel.Matrix) {
	m := p.matrix(block)
	p.work.moment(momentJob{block: m, side: m.Rows, examples: m.keptSignals().Rows, ofSignals: true}, dst)
}

// A momentJob sums the outer products of a block's inputs or signals, a few examples at
// a time. The patches of a whole batch would be many times the size of its images.
type momentJob struct {
	block          *matrixBlock
	ofSignals      bool
	side, examples int
	perChunk       int       // examples
	chunks, sums   []float32 // one of each for each worker
	workers        []crew
}

func (w *Workspace) moment(job momentJob, dst kernel.Matrix) {
	j := &w.moments
	*j = job
	j.perChunk = min(j.examples, max(1, max(chunkRows, chunkValues/j.side)/j.block.Positions))
	shared := len(w.workers) > 1 && j.side <= narrowSide && j.examples >= len(w.workers)*j.perChunk
	if shared {
		j.workers = w.workers
		j.chunks, j.sums = w.take(len(j.workers)*j.chunkSize()), w.take(len(j.workers)*j.side*j.side)
		w.pool.Run(j)
		total := j.sum(0)
		for worker := 1; worker < len(j.workers); worker++ {
			w.add(total.Data, j.sum(worker).Data)
		}
		kernel.Copy(dst, total)
	} else {
		j.chunks = w.take(j.chunkSize())
		j.accumulate(w.crew, 0, j.examples, j.chunks, dst)
	}
	w.release(j.chunks)
	w.release(j.sums)
	*j = momentJob{}
}

func (j *momentJob) chunkSize() int { return j.perChunk * j.block.Positions * j.side }

func (j *momentJob) sum(worker int) kernel.Matrix {
	size := j.side * j.side
	return kernel.Dense(j.sums[worker*size:][:size], j.side, j.side)
}

func (j *momentJob) Do(worker, workers int) {
	from, to := kernel.Share(j.examples, worker, workers)
	j.accumulate(j.workers[worker], from, to, j.chunks[worker*j.chunkSize():], j.sum(worker))
}

// accumulate overwrites dst with the part of the mean that is due to examples [from, to).
func (j *momentJob) accumulate(c crew, from, to int, chunk []float32, dst kernel.Matrix) {
	m := j.block
	var keep float32
	for first := from; first < to; first += j.perChunk {
		count := min(j.perChunk, to-first)
		rows := count * m.Positions
		if j.ofSignals {
			chunk = m.signals[first*m.Positions*j.side:]
		} else {
			m.frame.op.(matrixOperation).layerInputs(m.frame, c.images, first, count, chunk[:rows*j.side])
		}
		c.pool.Syrk(1/float32(j.examples*m.Positions), kernel.Dense(chunk, rows, j.side).T(), keep, dst)
		keep = 1
	}
}
