package conv

import "github.com/optzoo/optzoo/host/engine/native/kernel"

// patchRows is how many patches a worker lowers at a time: enough to repay GEMM's packing of the weights.
const patchRows = 256

// Patches writes one row of Cols() values for each output position of count images: the inputs
// under the filter, in the order of the weights' columns, and then a 1 if the layer has a bias.
func (e *Engine) Patches(c Convolution, dst, x []float32, count int) {
	e.patches = patchesJob{c, dst, x, count * c.Out().Pixels()}
	e.pool.Run(&e.patches)
}

type patchesJob struct {
	layer     Convolution
	dst, x    []float32
	positions int
}

func (j *patchesJob) Do(worker, workers int) {
	positions := share(j.positions, worker, workers)
	j.layer.gather(j.dst[positions.from*j.layer.Cols():], j.x, positions)
}

// footprint is the part of a patch that lies inside the image: lines of equal length, one for each row of taps.
type footprint struct{ inPatch, inImage, lines, length int }

// eachFootprint locates the patches of some output positions, which are counted through the whole batch.
func (c *Convolution) eachFootprint(positions span, visit func(index int, f footprint)) {
	out, in := c.Out(), c.In
	for position := positions.from; position < positions.to; {
		image, top := position/out.Pixels(), position/out.Width%out.Height*c.Stride-c.Pad
		rows := inside(top, c.Size, in.Height)
		for x := position % out.Width; x < out.Width && position < positions.to; x, position = x+1, position+1 {
			left := x*c.Stride - c.Pad
			var f footprint
			if cols := inside(left, c.Size, in.Width); cols.len() > 0 {
				f.inPatch = (rows.from*c.Size + cols.from) * in.Channels
				f.inImage = ((image*in.Height+top+rows.from)*in.Width + left + cols.from) * in.Channels
				f.lines, f.length = rows.len(), cols.len()*in.Channels
			}
			visit(position-positions.from, f)
		}
	}
}

// inside returns the offsets in [0, size) that lead from start into [0, limit).
func inside(start, size, limit int) span {
	from := min(max(-start, 0), size)
	return span{from, max(from, min(size, limit-start))}
}

// gather writes the patches of the positions to dst, and returns them.
func (c *Convolution) gather(dst, x []float32, positions span) kernel.Matrix {
	cols, patchLine, imageLine := c.Cols(), c.Size*c.In.Channels, c.In.Width*c.In.Channels
	c.eachFootprint(positions, func(index int, f footprint) {
		patch := dst[index*cols:][:cols]
		if f.lines < c.Size || f.length < patchLine {
			clear(patch)
		}
		for line := range f.lines {
			copy(patch[f.inPatch+line*patchLine:][:f.length], x[f.inImage+line*imageLine:])
		}
		if c.Bias {
			patch[cols-1] = 1
		}
	})
	return kernel.Dense(dst, positions.len(), cols)
}

// scatter adds the gradients of the positions' patches to dx.
func (c *Convolution) scatter(dx []float32, patches kernel.Matrix, positions span) {
	patchLine, imageLine := c.Size*c.In.Channels, c.In.Width*c.In.Channels
	c.eachFootprint(positions, func(index int, f footprint) {
		patch := patches.Row(index)
		for line := range f.lines {
			sum := dx[f.inImage+line*imageLine:][:f.length]
			kernel.Axpby(sum, 1, sum, 1, patch[f.inPatch+line*patchLine:][:f.length])
		}
	})
}

// eachChunk cuts the output positions of some images into chunks of at most patchRows.
func (c *Convolution) eachChunk(images span, visit func(positions span)) {
	pixels := c.Out().Pixels()
	for from := images.from * pixels; from < images.to*pixels; from += patchRows {
		visit(span{from, min(from+patchRows, images.to*pixels)})
	}
}

// atPositions returns the rows of the output, or of its gradient, at the positions.
func (c *Convolution) atPositions(y []float32, positions span) kernel.Matrix {
	return kernel.Dense(y[positions.from*c.Filters:], positions.len(), c.Filters)
}

// loweredJob computes a sweep as a GEMM on patches.
type loweredJob struct {
	engine *Engine
	sweep
}

func (j *loweredJob) Do(worker, workers int) {
	c, products := &j.layer, j.engine.pool.Worker(worker).Products(j.layer.Mixed)
	buffer := aligned(&j.engine.workers[worker].floats, patchRows*c.Cols())
	images := share(j.count, worker, workers)
	weights := kernel.Dense(j.w, c.Filters, c.Cols())
	addsBias := c.Mixed && c.Bias && j.flags&SkipBias == 0 // as a factor, it would be rounded
	if j.flags&SkipBias != 0 || addsBias {
		weights.Cols = c.fanIn()
	}
	if j.flags&Add == 0 {
		clear(ofImages(j.dst, j.out, images))
	}
	c.eachChunk(images, func(positions span) {
		if j.backward {
			patches := kernel.Dense(buffer, positions.len(), weights.Cols)
			products.Gemm(1, c.atPositions(j.src, positions), weights, 0, patches)
			c.scatter(j.dst, patches, positions)
			return
		}
		patches, y := c.gather(buffer, j.src, positions), c.atPositions(j.dst, positions)
		patches.Cols = weights.Cols
		products.Gemm(1, patches, weights.T(), 1, y)
		for i := 0; addsBias && i < len(y.Data); i++ {
			y.Data[i] += j.w[(i%c.Filters+1)*c.Cols()-1]
		}
		if j.flags&ReLU != 0 {
			kernel.Relu(y.Data, y.Data)
		}
	})
}

// loweredGradientJob computes a weight gradient as a GEMM on patches.
type loweredGradientJob struct{ gradient }

func (j *loweredGradientJob) Do(worker, workers int) {
	c, products := &j.layer, j.engine.pool.Worker(worker).Products(j.layer.Mixed)
	buffer := aligned(&j.engine.workers[worker].floats, patchRows*c.Cols())
	tasks := j.split.tasks(worker, workers)
	for task := tasks.from; task < tasks.to; task++ {
		_, part, images := j.split.task(task)
		dw := kernel.Dense(j.engine.partials.part(part), c.Filters, c.Cols())
		clear(dw.Data)
		c.eachChunk(images, func(positions span) {
			products.Gemm(1, c.atPositions(j.dy, positions).T(), c.gather(buffer, j.x, positions), 1, dw)
		})
	}
}
