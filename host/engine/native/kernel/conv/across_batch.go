package conv

import "github.com/optzoo/optzoo/host/engine/native/kernel"

const (
	// bundleVectors is how many vectors of images are computed side by side. More would push a filter's window out of the L1 cache.
	bundleVectors = 2
	// bandLimit is the size of the source rows that a worker transposes at a time, to stay in its L2 cache.
	bandLimit = 64 << 10
)

// acrossBatchJob computes a sweep whose few output channels cannot fill a vector. It transposes a bundle of
// images, so that each has a lane. An output pixel is then one product: its rows are the output channels,
// its columns the images, and its runs the taps that lie inside the image.
//
// It adds the same terms in the same order as directJob, so the size of the batch may choose between them.
type acrossBatchJob struct {
	engine *Engine
	sweep
	bundle       int // images
	bandHeight   int // in output rows
	down, across axis
	rows         []row
}

// suitsAcrossBatch reports whether the multiplications that acrossBatchJob saves repay its transpositions.
func (s *sweep) suitsAcrossBatch(k *kernelSet) bool {
	// Costs are in multiply-adds of a vector.
	const (
		moveCost   = 10  // of transposing a vector
		pixelCost  = 50  // of starting and ending a pixel's product
		maskedCost = 1.2 // of one in a product that ends in part of a vector
	)
	size, bundle, group := s.layer.Size, bundleVectors*k.lanes, s.bestGroup(k)
	width, widened := roundUp(group*s.out.Channels, k.lanes), size+(group-1)*s.pixelStep()
	fitsCache := max(size*s.in.Width*s.in.Channels, s.out.Width*s.out.Channels)*bundle <= bandLimit
	directSumsAtOnce := s.in.Channels*size*widened*width <= packedLimit
	roundsBias := s.format == kernel.Paired && s.layer.Bias && s.flags&SkipBias == 0 // here it is a factor
	if s.out.Channels > k.lanes || !fitsCache || !directSumsAtOnce || roundsBias {
		return false
	}

	terms := s.layer.Out().Len() * s.layer.fanIn() / s.out.Channels // for one image and output channel
	direct := float64(s.count*terms) * float64(width*widened) / float64(k.lanes*group*size)
	if width > group*s.out.Channels {
		direct *= maskedCost
	}
	perVector := terms*roundUp(s.out.Channels, 2) + moveCost*(s.in.Len()+s.out.Len()) + pixelCost*s.out.Pixels()
	return float64(ceilDiv(s.count, bundle)*bundleVectors*perVector) < direct
}

func (j *acrossBatchJob) plan(e *Engine, s sweep) {
	j.engine, j.sweep, j.bundle = e, s, bundleVectors*e.kernels.lanes
	j.down.plan(s.layer, s.backward, s.in.Height, s.out.Height, 1)
	j.across.plan(s.layer, s.backward, s.in.Width, s.out.Width, 1)
	sourceRows := bandLimit / (s.in.Width * s.in.Channels * j.bundle)
	j.bandHeight = evenSize(s.out.Height, (sourceRows-s.layer.Size)/s.pixelStep()+1, 1)
	j.rows = evenRows(grow(&j.rows, s.out.Channels), s.out.Channels, 1, j.bundle)
	e.pieces.Assign(ceilDiv(s.count, j.bundle)*s.out.Height, len(e.workers))
}

// bundleMemory is a worker's operands. Each of their values, but for the weights, is a bundle's worth.
type bundleMemory struct {
	weights []float32 // [tap row][tap column][input][output], and then the bias
	source  []float32 // a 1, which multiplies the bias, and then the band's rows
	line    []float32 // one row of the output
}

// Do takes some output rows, which are counted through all bundles.
func (j *acrossBatchJob) Do(worker, _ int) {
	s, height := &j.engine.workers[worker], j.out.Height
	m := j.prepare(s)
	for lines := range j.engine.piecesOf(worker) {
		for lines.len() > 0 {
			top := lines.from % height
			band := span{top, min(top+j.bandHeight, top+lines.len(), height)}
			j.sweepBand(s, &m, block(lines.from/height, j.bundle, j.count), band)
			lines.from += band.len()
		}
	}
}

func (j *acrossBatchJob) prepare(s *scratch) bundleMemory {
	size, inputs, outputs := j.layer.Size, j.source().Channels, j.out.Channels
	sourceFloats, lineFloats := j.bundle+bandLimit, j.out.Width*outputs*j.bundle
	memory := aligned(&s.floats, sourceFloats+lineFloats+(size*size*inputs+1)*outputs)
	m := bundleMemory{source: takeFloats(&memory, sourceFloats), line: takeFloats(&memory, lineFloats), weights: memory}
	for tap := range size * size {
		s.Encode(j.format, kernel.Dense(takeFloats(&memory, inputs*outputs), inputs, outputs).T(), j.tap(tap/size, tap%size).T())
	}
	kernel.Fill(m.source[:j.bundle], 1)

	p := &s.product
	p.a, p.aStep, p.bStep, p.format = &m.weights[0], outputs, j.bundle, j.format
	p.finish = j.finish(memory, span{0, j.in.Channels}, span{0, outputs}, 1)
	p.finish.bias = &noBias[0]
	return m
}

// inBatch views some rows of a batch's images, with a row for each image.
func (j *acrossBatchJob) inBatch(batch []float32, shape Shape, images, rows span) kernel.Matrix {
	width := shape.Width * shape.Channels
	return kernel.Dense(batch, j.count, shape.Len()).Block(images.from, rows.from*width, images.len(), rows.len()*width)
}

// inBundle views the same in a bundle's memory.
func (j *acrossBatchJob) inBundle(memory []float32, shape Shape, images, rows span) kernel.Matrix {
	values := rows.len() * shape.Width * shape.Channels
	return kernel.Dense(memory, values, j.bundle).Block(0, 0, values, images.len()).T()
}

// upcoming is a stream over some rows of each of the images.
func upcoming(batch []float32, shape Shape, images, rows span) stream {
	width := shape.Width * shape.Channels
	if rows.to = min(rows.to, shape.Height); rows.len() <= 0 {
		return stream{}
	}
	return newStream(ofImages(batch, shape, images)[rows.from*width:], ceilDiv(rows.len()*width, cacheLine)+1, shape.Len())
}

// sweepBand transposes each source row just before its first use, so that the line before can prefetch it.
func (j *acrossBatchJob) sweepBand(s *scratch, m *bundleMemory, images, band span) {
	p, rowFloats := &s.product, j.in.Width*j.source().Channels*j.bundle
	p.width = roundUp(images.len(), j.engine.kernels.lanes)
	var held span // the source rows in memory
	for _, y := range j.down.positions[band.from:band.to] {
		down := j.down.kinds[y.kind]
		if down.sources > 0 {
			if held.len() == 0 {
				held = span{y.src, y.src}
			}
			fresh := span{held.to, y.src + down.sources}
			source := j.inBundle(m.source[j.bundle+held.len()*rowFloats:], j.source(), images, fresh)
			s.Encode(j.format, source, j.inBatch(j.src, j.in, images, fresh))
			held.to = fresh.to
		}
		here := span{y.dst, y.dst + 1}
		p.ahead[0] = upcoming(j.src, j.in, images, span{held.to, held.to + j.pixelStep()})
		p.ahead[1] = upcoming(j.dst, j.out, images, here)
		dst, line := j.inBatch(j.dst, j.out, images, here), j.inBundle(m.line, j.out, images, here)
		if p.finish.add {
			kernel.Copy(line, dst)
		}
		j.sweepLine(s, m, down, y.src-held.from)
		kernel.Copy(dst, line)
	}
}

// sweepLine computes a row of the output, from the band's rows that begin at top.
func (j *acrossBatchJob) sweepLine(s *scratch, m *bundleMemory, down kind, top int) {
	p, listed := &s.product, -1
	for _, x := range j.across.positions {
		across := j.across.kinds[x.kind]
		if x.kind != listed {
			j.listRuns(p, down, across)
			listed = x.kind
		}
		corner := 0
		if down.sources*across.sources > 0 {
			corner = (1 + (top*j.in.Width+x.src)*j.source().Channels) * j.bundle
		}
		p.b, p.c = &m.source[corner], &m.line[x.dst*j.out.Channels*j.bundle]
		p.runs[0].b = -corner
		s.multiply(j.engine.kernels, j.rows)
	}
}

// listRuns lists the bias, and then the taps that reach one kind of pixel.
func (j *acrossBatchJob) listRuns(p *product, down, across kind) {
	size, inputs := j.layer.Size, j.source().Channels
	p.runs = append(p.runs[:0], run{a: size * size * inputs * p.aStep, length: 1})
	adjacent := 1 // taps that make one run
	if j.across.tapStep == 1 {
		adjacent = across.sources
	}
	for y := range down.sources {
		for x := 0; x < across.sources; x += adjacent {
			tap := (down.firstTap+y*j.down.tapStep)*size + across.firstTap + x*j.across.tapStep
			p.addRun(run{tap * inputs * p.aStep, (y*j.in.Width + x) * inputs * p.bStep, adjacent * inputs})
		}
	}
}
