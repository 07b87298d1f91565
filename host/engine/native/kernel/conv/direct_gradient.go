package conv

import "github.com/optzoo/optzoo/host/engine/native/kernel"

// filterBlock is the most filters whose gradients make one task.
const filterBlock = 96

// directGradientJob computes a weight gradient as products whose rows are the filters, whose columns
// are one row of taps with all their channels, adjacent in the image and in the weights alike, and
// whose runs are the output positions. Rows of taps that are no wider than a vector are stacked.
type directGradientJob struct {
	gradient
	down, across axis
	tapRows      []tapRows
	sparse       sparseGradient
}

// tapRows is some rows of taps, and the output lines for which they all lie inside the image.
type tapRows struct{ taps, lines span }

func (j *directGradientJob) plan(g gradient) {
	j.gradient = g
	j.sparse.plan(&j.gradient)
	c, k := &j.layer, j.engine.kernels
	j.across.plan(g.layer, false, c.In.Width, g.out.Width, 1)
	j.engine.pieces.Assign(g.split.blocks*g.split.parts, len(j.engine.workers))
	j.tapRows = j.tapRows[:0]
	if c.Size*c.In.Channels > k.lanes {
		for tap := range c.Size {
			first, end := ceilDiv(max(c.Pad-tap, 0), c.Stride), ceilDiv(max(c.In.Height+c.Pad-tap, 0), c.Stride)
			j.tapRows = append(j.tapRows, tapRows{span{tap, tap + 1}, span{first, min(end, g.out.Height)}})
		}
		return
	}
	j.down.plan(g.layer, false, c.In.Height, g.out.Height, 1)
	for index, down := range j.down.kinds {
		first, count := j.down.positionsOf(index)
		stacks := ceilDiv(down.sources, k.tallestStack())
		for stack := range stacks {
			taps := share(down.sources, stack, stacks)
			j.tapRows = append(j.tapRows, tapRows{span{down.firstTap + taps.from, down.firstTap + taps.to}, span{first.dst, first.dst + count}})
		}
	}
}

func (j *directGradientJob) Do(worker, _ int) {
	s, c := &j.engine.workers[worker], &j.layer
	s.product.bStep, s.product.format = c.Stride*c.In.Channels, j.format
	s.product.bGap, s.product.cGap = c.In.Width*c.In.Channels, c.Size*c.In.Channels
	s.product.finish = finish{bias: &noBias[0], floor: noFloor, add: true}
	for tasks := range j.engine.piecesOf(worker) {
		for task := tasks.from; task < tasks.to; task++ {
			j.doTask(s, task)
		}
	}
}

func (j *directGradientJob) doTask(s *scratch, task int) {
	c, chunkImages := &j.layer, j.chunkImages()
	index, part, images := j.split.task(task)
	filters := share(c.Filters, index, j.split.blocks)
	dw := j.engine.partials.part(part)[filters.from*c.Cols() : filters.to*c.Cols()]
	clear(dw)
	rows := evenRows(grow(&s.rows, filters.len()), filters.len(), 1, c.Cols())
	for first := images.from; first < images.to; first += chunkImages {
		chunk := span{first, min(first+chunkImages, images.to)}
		x, signals := j.factors(s, chunk, filters)
		if j.sparse.chosen {
			j.sparse.addChunk(&j.gradient, s, dw, x, signals)
			continue
		}
		// The next part of the images is most often this worker's too.
		j.prefetch(&s.product, chunk.after(chunkImages, j.split.count), len(rows))
		j.placeSignals(s, signals)
		j.addChunk(s, dw, rows, x)
	}
}

// chunkImages returns how many images are summed at a time.
func (g *gradient) chunkImages() int {
	return ceilDiv(chunkPixels, g.out.Pixels()) * g.format.PerWord()
}

// factors returns the words of some images' x, and those of some filters' dy with a row for each pixel.
func (g *gradient) factors(s *scratch, images, filters span) (x []float32, signals kernel.Matrix) {
	words := func(buffer *[]float32, batch []float32, shape Shape) []float32 {
		src := ofImages(batch, shape, images)
		if g.format == kernel.Exact {
			return src
		}
		count := g.format.Words(images.len())
		dst := aligned(buffer, count*shape.Len())
		s.Encode(g.format, kernel.Dense(dst, count, shape.Len()).T(), kernel.Dense(src, images.len(), shape.Len()).T())
		return dst
	}
	dy := words(&s.words[1], g.dy, g.out)
	pixels := len(dy) / g.out.Channels
	return words(&s.words[0], g.x, g.layer.In), kernel.Dense(dy, pixels, g.out.Channels).Block(0, filters.from, pixels, filters.len())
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
	lines := 0
	for _, r := range j.tapRows {
		lines += max(r.lines.len(), 0)
	}
	p.ahead.prefetch(x, ofImages(j.dy, j.out, next), ceilDiv(columns, panel)*k.passes(rows, panel)*j.format.Words(next.len())*lines)
}

// placeSignals points the product at some images' dy. Among many more filters, a block's values lie so
// far apart that they would evict each other from the caches, so it copies them together.
func (j *directGradientJob) placeSignals(s *scratch, signals kernel.Matrix) {
	if pixels, filters := signals.Rows, signals.Cols; filters < j.out.Channels && pixels <= 4*chunkPixels {
		packed := kernel.Dense(aligned(&s.floats, pixels*filters), pixels, filters)
		kernel.Copy(packed, signals)
		signals = packed
	}
	s.product.a, s.product.aStep = &signals.Data[0], signals.RowStride
}

func (j *directGradientJob) addChunk(s *scratch, dw []float32, rows []row, x []float32) {
	p, c, k := &s.product, &j.layer, j.engine.kernels
	for index, across := range j.across.kinds {
		var listed span
		for _, r := range j.tapRows {
			if r.lines.len() <= 0 || across.sources == 0 {
				continue
			}
			if r.lines != listed {
				j.listRuns(p, len(x)/c.In.Len(), r.lines, index)
				listed = r.lines
			}
			top := r.lines.from*c.Stride + r.taps.from - c.Pad
			columns := across.sources * c.In.Channels
			panel := k.panel(columns)
			for from := 0; from < columns; from += panel {
				p.b, p.c = &x[top*p.bGap+from], &dw[r.taps.from*p.cGap+across.firstTap*c.In.Channels+from]
				p.width = min(panel, columns-from)
				s.multiplyStack(k, r.taps.len(), rows)
			}
		}
	}
}

// listRuns lists the output positions of one kind in some lines. Their sources count from the first line's.
func (j *directGradientJob) listRuns(p *product, images int, lines span, kind int) {
	c := &j.layer
	first, length := j.across.positionsOf(kind)
	p.runs = p.runs[:0]
	for image := range images {
		for y := lines.from; y < lines.to; y++ {
			p.addRun(run{
				a:      ((image*j.out.Height+y)*j.out.Width + first.dst) * p.aStep,
				b:      ((image*c.In.Height+(y-lines.from)*c.Stride)*c.In.Width + first.src) * c.In.Channels,
				length: length,
			})
		}
	}
}
