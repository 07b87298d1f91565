package conv

import "github.com/optzoo/optzoo/host/engine/native/kernel"

const (
	// packedLimit is the size of the weights that a worker packs at a time, to stay in its L2 cache.
	packedLimit = 48 << 10
	// chunkPixels is about how many output pixels share one pass over the kinds of positions.
	chunkPixels = 384
)

// directJob computes a sweep as one product for each kind of position: its rows are the output
// positions, its columns the output channels, and its runs the taps that lie inside the image.
type directJob struct {
	engine *Engine
	sweep
	group        int // pixels to a position along the width
	chunk        int // images that the rows cover
	down, across axis
	rows         []row
	ends         []int // of each kind's rows
}

func (j *directJob) plan(e *Engine, s sweep) {
	j.engine, j.sweep = e, s
	j.group = s.bestGroup(e.kernels)
	j.chunk = min(s.count, ceilDiv(chunkPixels, s.out.Pixels()))
	j.down.plan(s.layer, s.backward, s.in.Height, s.out.Height, 1)
	j.across.plan(s.layer, s.backward, s.in.Width, s.out.Width, j.group)
	j.rows, j.ends = j.rows[:0], j.ends[:0]
	for down := range j.down.kinds {
		for across := range j.across.kinds {
			j.addRows(down, across)
			j.ends = append(j.ends, len(j.rows))
		}
	}
}

// addRows lists the positions of one kind, image after image, so that fewer images take a prefix.
func (j *directJob) addRows(down, across int) {
	first := len(j.rows)
	for _, y := range j.down.positions {
		if y.kind != down {
			continue
		}
		for _, x := range j.across.positions {
			if x.kind == across {
				j.rows = append(j.rows, row{(y.src*j.in.Width + x.src) * j.source().Channels, (y.dst*j.out.Width + x.dst) * j.out.Channels})
			}
		}
	}
	oneImage := j.rows[first:]
	for image := 1; image < j.chunk; image++ {
		for _, r := range oneImage {
			j.rows = append(j.rows, row{r.a + image*j.source().Len(), r.c + image*j.out.Len()})
		}
	}
}

// bestGroup returns how many adjacent pixels to compute side by side: more of them fill the vectors,
// but widen the filter with zeros.
func (s *sweep) bestGroup(k *kernelSet) int {
	cost := func(group int) int {
		return ceilDiv(s.out.Width, group) * ceilDiv(group*s.out.Channels, k.lanes) * (s.layer.Size + (group-1)*s.pixelStep())
	}
	best := 1
	for group := 2; group*s.out.Channels <= k.widest(); group++ {
		if cost(group) < cost(best) {
			best = group
		}
	}
	return best
}

func (j *directJob) Do(worker, workers int) {
	s, k := &j.engine.workers[worker], j.engine.kernels
	panel := k.panel(j.out.Channels)
	split := newSplit(ceilDiv(j.out.Channels, panel), j.count, workers)
	tasks := split.tasks(worker, workers)
	for task := tasks.from; task < tasks.to; task++ {
		index, _, images := split.task(task)
		outputs := block(index, panel, j.out.Channels)
		width := roundUp(j.group*outputs.len(), k.lanes)
		perInput := j.down.taps * j.across.taps * width
		size := evenSize(j.in.Channels, max(1, packedLimit/perInput)*j.format.PerWord(), cacheLine)
		for index := range ceilDiv(j.in.Channels, size) {
			inputs := block(index, size, j.in.Channels)
			memory := aligned(&s.floats, width+j.format.Words(inputs.len())*perInput)
			s.product.finish = j.finish(takeFloats(&memory, width), inputs, outputs, j.group)
			j.pack(s, memory, width, inputs, outputs)
			s.product.b, s.product.aStep, s.product.bStep, s.product.format = &memory[0], 1, width, j.format
			for first := images.from; first < images.to; first += j.chunk {
				chunk := span{first, min(first+j.chunk, images.to)}
				j.prefetch(&s.product, chunk.after(j.chunk, images.to), inputs, outputs)
				j.multiplyChunk(s, chunk, inputs, outputs)
			}
		}
	}
}

// prefetch has the products of one chunk fetch the next, where it is not scattered among other channels.
func (j *directJob) prefetch(p *product, next, inputs, outputs span) {
	var src, dst []float32
	if inputs.len() == j.in.Channels && j.layer.Size >= j.layer.Stride {
		src = ofImages(j.src, j.in, next)
	}
	if outputs.len() == j.out.Channels {
		dst = ofImages(j.dst, j.out, next)
	}
	p.ahead.prefetch(src, dst, j.engine.kernels.passes(len(j.rows), j.group*outputs.len())*max(1, j.layer.Size/j.down.tapStep))
}

// pack lays out the widened filters as [tap row][tap column][input][pixel of the group][output],
// with each input's values padded to width.
func (j *directJob) pack(s *scratch, packed []float32, width int, inputs, outputs span) {
	if width > outputs.len() {
		clear(packed)
	}
	size, words := j.layer.Size, j.format.Words(inputs.len())
	for tap := range size * size {
		weights := j.tap(tap/size, tap%size).Block(inputs.from, outputs.from, inputs.len(), outputs.len())
		for pixel := range j.group {
			widened := tap/size*j.across.taps + tap%size + pixel*j.across.pixelStep
			dst := kernel.Dense(packed[widened*words*width:], words, width)
			s.Encode(j.format, dst.Block(0, pixel*outputs.len(), words, outputs.len()).T(), weights.T())
		}
	}
}

// words returns where some channels of some images begin, as words in the shape of source.
func (j *directJob) words(s *scratch, images, inputs span) *float32 {
	pixels, src := images.len()*j.in.Pixels(), ofImages(j.src, j.in, images)
	if j.format == kernel.Exact {
		return &src[inputs.from]
	}
	dst := aligned(&s.words[0], images.len()*j.source().Len())
	to, from := kernel.Dense(dst, 1, len(dst)), kernel.Dense(src, 1, len(src))
	if inputs.len() < j.in.Channels {
		to = kernel.Dense(dst, pixels, j.source().Channels).Block(0, 0, pixels, j.format.Words(inputs.len()))
		from = kernel.Dense(src, pixels, j.in.Channels).Block(0, inputs.from, pixels, inputs.len())
	}
	s.Encode(j.format, to, from)
	return &dst[0]
}

func (j *directJob) multiplyChunk(s *scratch, images, inputs, outputs span) {
	p, words, pixelWords := &s.product, j.format.Words(inputs.len()), j.source().Channels
	p.a = j.words(s, images, inputs)
	p.c = &j.dst[images.from*j.out.Len()+outputs.from]
	start := 0
	for index, end := range j.ends {
		rows := j.rows[start : start+(end-start)/j.chunk*images.len()]
		start = end
		down, across := j.down.kinds[index/len(j.across.kinds)], j.across.kinds[index%len(j.across.kinds)]
		p.runs = p.runs[:0]
		for y := range down.sources {
			for x := range across.sources {
				tap := (down.firstTap+y*j.down.tapStep)*j.across.taps + across.firstTap + x*j.across.tapStep
				p.addRun(run{(y*j.in.Width + x) * pixelWords, tap * words * p.bStep, words})
			}
		}
		if len(p.runs) == 0 && j.backward && p.finish.add {
			continue
		}
		p.width = across.pixels * outputs.len()
		s.multiply(j.engine.kernels, rows)
	}
}
