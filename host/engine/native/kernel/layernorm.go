package kernel

// LayerNorm describes y = (x − mean) / deviation · weight + bias, on each row of a dense x.
// The deviation is √(variance + 10⁻⁵), with the biased variance.
type LayerNorm struct {
	X            []float32
	Weight, Bias []float32 // one for each column
	// Mean and Deviation have a value for each row. Normalize writes them, and the derivatives read them.
	Mean, Deviation []float32
	// RMS makes it RMS norm, in which the mean and the bias are zero. Bias and each dBias are then ignored.
	RMS bool
}

const (
	normEpsilon = 1e-5
	// normChunk is how many elements go through all the passes together, in the nearest cache.
	normChunk = 2048
	// minParallelNorm is the least number of elements that repays waking other threads.
	minParallelNorm = 1 << 14
)

// bias cuts a bias or its derivative to size. RMS norm's is nil.
func (n *LayerNorm) bias(values []float32) []float32 {
	if n.RMS {
		return nil
	}
	return values[:len(n.Weight)]
}

// Normalize writes y.
func (p *Pool) Normalize(n LayerNorm, y []float32) {
	p.norm = normJob{LayerNorm: n, dst: y[:len(n.X)], work: (*normJob).forward}
	p.runNorm()
}

// NormalizeBackward writes the gradients for dy. With adding, it adds to dx.
// dx may be nil, and so may dWeight and dBias together.
func (p *Pool) NormalizeBackward(n LayerNorm, dy, dx, dWeight, dBias []float32, adding bool) {
	p.norm = normJob{LayerNorm: n, d: dy[:len(n.X)], adding: adding, work: (*normJob).backward}
	if dx != nil {
		p.norm.dst = dx[:len(n.X)]
	}
	workers := p.runNorm()
	if dWeight == nil {
		return
	}
	dWeight, dBias = dWeight[:len(n.Weight)], n.bias(dBias)
	clear(dWeight)
	clear(dBias)
	for worker := range workers {
		part := &p.Worker(worker).scratch.norm
		Axpby(dWeight, 1, dWeight, 1, part.dWeight)
		Axpby(dBias, 1, dBias, 1, part.dBias)
	}
}

// NormalizeTangent writes the tangent dy. dx may be nil, and so may dWeight and dBias together.
func (p *Pool) NormalizeTangent(n LayerNorm, dy, dx, dWeight, dBias []float32) {
	p.norm = normJob{LayerNorm: n, dst: dy[:len(n.X)], work: (*normJob).tangent}
	if dx != nil {
		p.norm.d = dx[:len(n.X)]
	}
	if dWeight != nil {
		p.norm.dWeight, p.norm.dBias = dWeight[:len(n.Weight)], n.bias(dBias)
	}
	p.runNorm()
}

// normJob gives each thread a share of the rows, to go through chunk by chunk.
type normJob struct {
	LayerNorm
	dst, d         []float32 // the result, and the derivative that comes in
	dWeight, dBias []float32 // of a tangent
	adding         bool
	work           func(j *normJob, s *normScratch)
	pool           *Pool
}

// normScratch is one thread's chunk, and its memory.
type normScratch struct {
	shape           rowShape
	from            int // the chunk's first element
	x               []float32
	mean, deviation []float32

	sums, dots     []float32 // for each row of the chunk
	dWeight, dBias []float32 // summed over the thread's rows
	ones, zeros    []float32
	memory         buffer
}

// runNorm returns how many workers took part.
func (p *Pool) runNorm() (workers int) {
	j := &p.norm
	defer func() { *j = normJob{} }()
	rows := len(j.Mean)
	j.X, j.Bias, j.Deviation = j.X[:rows*len(j.Weight):len(j.X)], j.bias(j.Bias), j.Deviation[:rows]
	j.pool = p
	if len(j.X) < minParallelNorm {
		p = p.Worker(0)
	}
	p.Run(j)
	return p.Threads()
}

func (j *normJob) Do(worker, workers int) {
	s, width := &j.pool.Worker(worker).scratch.norm, len(j.Weight)
	step := max(1, normChunk/width)
	s.prepare(step, width)
	from, end := Share(len(j.Mean), worker, workers)
	for ; from < end; from += step {
		to := min(from+step, end)
		s.shape, s.from = rowShape{rows: to - from, cols: width, stride: width}, from*width
		s.x, s.mean, s.deviation = j.X[s.from:], j.Mean[from:to], j.Deviation[from:to]
		j.work(j, s)
	}
}

func (s *normScratch) prepare(rows, width int) {
	rows, width = roundUp(rows, lineFloats), roundUp(width, lineFloats)
	memory := s.memory.take(2*rows + 4*width)
	clear(memory)
	s.sums, s.dots, memory = memory[:rows], memory[rows:2*rows], memory[2*rows:]
	s.dWeight, s.dBias = memory[:width], memory[width:2*width]
	s.ones, s.zeros = memory[2*width:3*width], memory[3*width:]
	Fill(s.ones, 1)
}

func (s *normScratch) orZeros(values []float32) []float32 {
	if values == nil {
		return s.zeros
	}
	return values
}

// forward sums squares about the mean, so that a large mean does not cancel the variance.
func (j *normJob) forward(s *normScratch) {
	share := 1 / float32(s.shape.cols)
	if j.RMS {
		clear(s.mean)
	} else {
		active.rowSum(s.shape, s.sums, s.x)
		Affine(s.mean, share, s.sums, 0)
	}
	active.rowSquares(s.shape, s.sums, s.x, s.mean)
	Affine(s.deviation, share, s.sums, normEpsilon)
	Sqrt(s.deviation, s.deviation)
	active.normalize(s.shape, j.dst[s.from:], s.x, s.mean, s.deviation, j.Weight, s.orZeros(j.Bias))
}

func (j *normJob) backward(s *normScratch) { j.project(s, j.Weight) }

// project multiplies d·weight by the Jacobian of the normalized x, which is symmetric.
func (j *normJob) project(s *normScratch, weight []float32) {
	d := j.d[s.from:]
	active.normSums(s.shape, s.sums, s.dots, s.dWeight, s.dBias, d, s.x, s.mean, s.deviation, weight)
	if j.dst == nil {
		return
	}
	share := 1 / float32(s.shape.cols)
	if j.RMS {
		clear(s.sums)
	} else {
		Affine(s.sums, share, s.sums, 0)
	}
	Affine(s.dots, share, s.dots, 0)
	gradient := active.normGrad
	if j.adding {
		gradient = active.normGradAdding
	}
	gradient(s.shape, j.dst[s.from:], d, s.x, s.mean, s.deviation, weight, s.sums, s.dots)
}

func (j *normJob) tangent(s *normScratch) {
	dy := j.dst[s.from:][:s.shape.rows*s.shape.cols]
	if j.d == nil {
		clear(dy)
	} else {
		j.project(s, s.ones)
	}
	active.normTangent(s.shape, dy, s.x, s.mean, s.deviation, j.Weight, s.orZeros(j.dWeight), s.orZeros(j.dBias))
}
