package conv

import "github.com/optzoo/optzoo/host/kernel"

// filterBlock is the most filters whose gradients make one task.
const filterBlock = 96

// directGradientJob computes a weight gradient as products whose rows are the filters, whose columns
// are one row of taps with all their channels, adjacent in the image and in the weights alike, and
// whose runs are the output positions.
type directGradientJob struct {
	gradient
	over axis
}

func (j *directGradientJob) plan(g gradient) {
	j.gradient = g
	j.over.plan(g.layer, false, g.layer.In.Width, g.out.Width, 1)
}

func (j *directGradientJob) Do(worker, workers int) {
	s, c := &j.engine.workers[worker], &j.layer
	s.product.bStep = c.Stride * c.In.Channels
	s.product.finish = finish{bias: &noBias[0], floor: noFloor, add: true}
	chunkImages := ceilDiv(chunkPixels, j.out.Pixels())
	tasks := j.split.tasks(worker, workers)
	for task := tasks.from; task < tasks.to; task++ {
		index, part, images := j.split.task(task)
		filters := share(c.Filters, index, j.split.blocks)
		dw := j.engine.partials.part(part)[filters.from*c.Cols() : filters.to*c.Cols()]
		clear(dw)
		rows := evenRows(grow(&s.rows, filters.len()), filters.len(), 1, c.Cols())
		for first := images.from; first < images.to; first += chunkImages {
			chunk := span{first, min(first+chunkImages, images.to)}
			j.prefetch(&s.product, chunk.after(chunkImages, images.to), len(rows))
			j.placeSignals(s, chunk, filters)
			j.addChunk(s, dw, rows, chunk)
		}
	}
}

// prefetch has the products of one chunk fetch the next. There is a run for each line of outputs.
func (j *directGradientJob) prefetch(p *product, next span, rows int) {
	c, k := &j.layer, j.engine.kernels
	var x []float32
	if c.Size >= c.Stride {
		x = ofImages(j.x, c.In, next)
	}
	columns := c.Size * c.In.Channels
	panel := k.panel(columns)
	p.prefetch(x, ofImages(j.dy, j.out, next), c.Size*ceilDiv(columns, panel)*k.passes(rows, panel)*next.len()*j.out.Height)
}

// placeSignals points the product at some images' dy. Among many more filters, a block's values lie so
// far apart that they would evict each other from the caches, so it copies them together.
func (j *directGradientJob) placeSignals(s *scratch, images, filters span) {
	pixels := images.len() * j.out.Pixels()
	signals := kernel.Dense(ofImages(j.dy, j.out, images), pixels, j.out.Channels).Block(0, filters.from, pixels, filters.len())
	if filters.len() < j.out.Channels && pixels <= 4*chunkPixels {
		packed := kernel.Dense(aligned(&s.floats, pixels*filters.len()), pixels, filters.len())
		kernel.Copy(packed, signals)
		signals = packed
	}
	s.product.a, s.product.aStep = &signals.Data[0], signals.RowStride
}

func (j *directGradientJob) addChunk(s *scratch, dw []float32, rows []row, images span) {
	p, c, k := &s.product, &j.layer, j.engine.kernels
	for tapRow := range c.Size {
		for index, over := range j.over.kinds {
			j.listRuns(p, images, tapRow, index)
			if len(p.runs) == 0 || over.sources == 0 {
				continue
			}
			columns := over.sources * c.In.Channels
			panel := k.panel(columns)
			for from := 0; from < columns; from += panel {
				p.b, p.c = &j.x[from], &dw[(tapRow*c.Size+over.firstTap)*c.In.Channels+from]
				p.width = min(panel, columns-from)
				s.multiply(k, rows)
			}
		}
	}
}

// listRuns lists the output positions of one kind at which a row of taps lies inside the image.
func (j *directGradientJob) listRuns(p *product, images span, tapRow, kind int) {
	c := &j.layer
	// Going forward, the positions of a kind are adjacent.
	var first position
	length := 0
	for _, x := range j.over.positions {
		if x.kind == kind {
			if length == 0 {
				first = x
			}
			length++
		}
	}
	p.runs = p.runs[:0]
	for image := images.from; image < images.to; image++ {
		for y := range j.out.Height {
			if source := y*c.Stride + tapRow - c.Pad; source >= 0 && source < c.In.Height {
				p.addRun(run{
					a:      (((image-images.from)*j.out.Height+y)*j.out.Width + first.dst) * p.aStep,
					b:      ((image*c.In.Height+source)*c.In.Width + first.src) * c.In.Channels,
					length: length,
				})
			}
		}
	}
}
