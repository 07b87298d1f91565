package nn

import (
	"slices"

	"github.com/optzoo/optzoo/host/engine/native/kernel"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/internal/splitmix"
)

// A tile is a few examples of a batch, small enough to stay in the nearest cache.
type tile struct {
	width   int       // outputs for one example
	first   int       // the place in the batch of its first output
	output  []float32 // the model's
	other   []float32 // the targets, the old outputs or the vector
	dst     []float32 // may be nil for a gradient
	scale   float32   // 1 over the batch's size
	key     uint64    // of the random stream
	scratch [2][]float32
}

// lossKernels are a loss's functions on one tile. Those of a value return its sum over the examples.
type lossKernels struct {
	value, discrepancy, curvature, sample func(t *tile) float64
}

var losses = [...]lossKernels{
	model.MSE:          {squaredError, squaredError, squaredErrorCurvature, sampleGaussian},
	model.CrossEntropy: {crossEntropy, categoricalDivergence, categoricalCurvature, sampleCategorical},
	model.BCE:          {binaryCrossEntropy, bernoulliDivergence, bernoulliCurvature, sampleBernoulli},
}

// A Criterion computes a loss and its derivatives. The length of output sets the
// size of the batch. It allocates nothing, and is for one goroutine at a time.
type Criterion struct {
	pool *kernel.Pool
	loss model.Loss
	job  lossJob
}

// NewCriterion makes a criterion for a model with so many outputs.
func NewCriterion(pool *kernel.Pool, loss model.Loss, outputs int) *Criterion {
	const tileValues = 2048
	job := lossJob{width: outputs, tileRows: max(1, tileValues/outputs)}
	for range pool.Threads() {
		size := job.tileRows * outputs
		job.workers = append(job.workers, &lossWorker{scratch: [2][]float32{make([]float32, size), make([]float32, size)}})
	}
	return &Criterion{pool: pool, loss: loss, job: job}
}

// Value returns the batch's mean loss, and writes its gradient in output unless gradient is nil.
func (c *Criterion) Value(output, targets, gradient []float32) float64 {
	return c.run(losses[c.loss].value, output, targets, gradient, c.loss.TargetWidth(c.job.width), c.job.width)
}

// Discrepancy returns the mean distance of moved from old predictions: the squared
// distance under MSE, else KL(old ‖ moved). It writes the gradient in moved unless that is nil.
func (c *Criterion) Discrepancy(moved, old, gradient []float32) float64 {
	return c.run(losses[c.loss].discrepancy, moved, old, gradient, c.job.width, c.job.width)
}

// Curvature writes the Hessian of Value in output, times v. It depends on no targets,
// and is also the Hessian of Discrepancy where moved equals old.
func (c *Criterion) Curvature(output, v, dst []float32) {
	c.run(losses[c.loss].curvature, output, v, dst, c.job.width, c.job.width)
}

// Sample draws targets from the distribution whose negative log-likelihood is the
// loss, so that the second moment of an example's gradient is its Hessian.
func (c *Criterion) Sample(output []float32, seed uint64, targets []float32) {
	c.job.key = splitmix.Mix(seed)
	c.run(losses[c.loss].sample, output, nil, targets, 0, c.loss.TargetWidth(c.job.width))
}

// Correct counts the examples whose largest output is that of their target class.
// Under any loss but CrossEntropy, the targets must be one-hot rows.
func (c *Criterion) Correct(output, targets []float32) int {
	width, correct := c.job.width, 0
	for row := range len(output) / width {
		logits := output[row*width:][:width]
		class := int(targets[row])
		if c.loss != model.CrossEntropy {
			class = slices.Index(targets[row*width:][:width], 1)
		}
		// A NaN is the maximum, and equals nothing, so such a row counts as wrong.
		if slices.Index(logits, slices.Max(logits)) == class {
			correct++
		}
	}
	return correct
}

// run calls work on every tile, and returns the mean for an example of its results.
func (c *Criterion) run(work func(*tile) float64, output, other, dst []float32, otherWidth, dstWidth int) float64 {
	j := &c.job
	j.work, j.rows = work, len(output)/j.width
	j.output, j.other, j.dst = output, other, dst
	j.otherWidth, j.dstWidth = otherWidth, dstWidth
	workers := j.workers
	const parallelOutputs = 1 << 14
	if len(output) < parallelOutputs {
		workers = workers[:1]
		j.Do(0, 1)
	} else {
		c.pool.Run(j)
	}
	sum := 0.0
	for _, worker := range workers {
		sum += worker.sum
	}
	return sum / float64(j.rows)
}

// A lossJob gives each worker a share of the examples, to go through tile by tile.
type lossJob struct {
	work                        func(*tile) float64
	output, other, dst          []float32
	width, otherWidth, dstWidth int
	rows, tileRows              int
	key                         uint64
	workers                     []*lossWorker
}

type lossWorker struct {
	tile    tile
	scratch [2][]float32
	sum     float64
}

func (j *lossJob) Do(worker, workers int) {
	w := j.workers[worker]
	w.sum = 0
	from, end := kernel.Share(j.rows, worker, workers)
	for ; from < end; from += j.tileRows {
		to := min(from+j.tileRows, end)
		size := (to - from) * j.width
		w.tile = tile{
			width:   j.width,
			first:   from * j.width,
			output:  j.output[from*j.width : to*j.width],
			other:   j.other[from*j.otherWidth : to*j.otherWidth],
			scale:   1 / float32(j.rows),
			key:     j.key,
			scratch: [2][]float32{w.scratch[0][:size], w.scratch[1][:size]},
		}
		if j.dst != nil {
			w.tile.dst = j.dst[from*j.dstWidth : to*j.dstWidth]
		}
		w.sum += j.work(&w.tile)
	}
}
