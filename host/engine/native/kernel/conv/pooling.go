package conv

import (
	"cmp"
	"math"
)

// Pooling describes the maximum or the mean over windows that lie inside the image.
// Rows and columns left over are dropped. Global pooling has a window as large as the image.
type Pooling struct {
	In            Shape
	Height, Width int  // of a window
	Max           bool // as in PyTorch, the first of equal values wins, and NaN beats all
	Stride        int  // between windows, each way; 0 makes them tile the image
}

func (p Pooling) strides() (down, across int) {
	return cmp.Or(p.Stride, p.Height), cmp.Or(p.Stride, p.Width)
}

// Out returns the shape of the output.
func (p Pooling) Out() Shape {
	down, across := p.strides()
	return Shape{(p.In.Height-p.Height)/down + 1, (p.In.Width-p.Width)/across + 1, p.In.Channels}
}

// Pool computes the output y for count images x.
func (e *Engine) Pool(p Pooling, y, x []float32, count int) {
	e.PoolTangent(p, y, x, x, count)
}

// PoolTangent computes the output's tangent dy from the input's, dx. Only Max reads the input x.
func (e *Engine) PoolTangent(p Pooling, dy, dx, x []float32, count int) {
	k := e.kernels.fitting(p.In.Channels)
	visit := k.gatherMean
	if p.Max {
		visit = k.gatherMax
	}
	e.runPooling(poolingJob{layer: p, visit: visit, narrow: dy, wide: dx, x: x, count: count})
}

// PoolBackward computes the input's gradient dx from the output's, dy. Only Max reads the input x.
func (e *Engine) PoolBackward(p Pooling, dx, dy, x []float32, count int) {
	k := e.kernels.fitting(p.In.Channels)
	visit := k.scatterMean
	if p.Max {
		visit = k.scatterMax
	}
	down, across := p.strides()
	tiles := down == p.Height && across == p.Width && p.In.Height%down == 0 && p.In.Width%across == 0
	e.runPooling(poolingJob{layer: p, visit: visit, narrow: dy, wide: dx, x: x, count: count, add: !tiles})
}

func (e *Engine) runPooling(job poolingJob) {
	p := job.layer
	if !p.Max {
		job.x = job.wide
	}
	job.engine = e
	job.taps = grow(&e.pooling.taps, p.Height*p.Width)
	for i := range job.taps {
		job.taps[i] = (i/p.Width*p.In.Width + i%p.Width) * p.In.Channels
	}
	const pieceFloats = 16 << 10 // which repay taking a piece
	job.pieces = min(job.count, len(e.workers)*max(1, job.count*p.In.Len()/pieceFloats/len(e.workers)))
	e.pooling = job
	e.pieces.Assign(job.pieces, len(e.workers))
	e.pool.Run(&e.pooling)
}

// poolingJob applies a kernel to each row of windows.
type poolingJob struct {
	engine          *Engine
	layer           Pooling
	visit           func(*windows)
	narrow, wide, x []float32
	count, pieces   int
	add             bool // windows overlap or leave gaps, so they add to a cleared image
	taps            []int
}

func (j *poolingJob) Do(worker, _ int) {
	for pieces := range j.engine.piecesOf(worker) {
		images := span{j.count * pieces.from / j.pieces, j.count * pieces.to / j.pieces}
		j.visitImages(&j.engine.workers[worker].windows, images)
	}
}

func (j *poolingJob) visitImages(w *windows, images span) {
	in, out := j.layer.In, j.layer.Out()
	down, across := j.layer.strides()
	*w = windows{taps: j.taps, count: out.Width, stride: across * in.Channels, channels: in.Channels, add: j.add}
	w.weight = 1 / float32(len(j.taps))
	narrowRow, wideRow := out.Width*out.Channels, j.layer.Height*in.Width*in.Channels
	for image := images.from; image < images.to; image++ {
		if j.add {
			clear(j.wide[image*in.Len():][:in.Len()])
		}
		for y := range out.Height {
			start := image*in.Len() + y*down*in.Width*in.Channels
			w.narrow = j.narrow[image*out.Len()+y*narrowRow:][:narrowRow]
			w.wide, w.x = j.wide[start:][:wideRow], j.x[start:][:wideRow]
			j.visit(w)
		}
	}
}

// windows is a row of pooling windows. narrow has the output's shape, and wide and x the input's.
type windows struct {
	narrow, wide, x []float32
	taps            []int // each pixel's offset from its window's corner; the first is 0
	count, stride   int
	channels        int
	weight          float32 // of a pixel in a mean
	add             bool    // a scatter adds to wide
}

// each visits every channel of every window, with its index in narrow and that of its corner in wide.
func (w *windows) each(visit func(output, corner int)) {
	for window := range w.count {
		for channel := range w.channels {
			visit(window*w.channels+channel, window*w.stride+channel)
		}
	}
}

// winner returns the tap at which a window of x has its maximum.
func (w *windows) winner(corner int) int {
	winner, best := 0, w.x[corner]
	for _, tap := range w.taps[1:] {
		if v := w.x[corner+tap]; v > best || math.IsNaN(float64(v)) {
			winner, best = tap, v
		}
	}
	return winner
}

func (w *windows) put(index int, v float32) {
	if w.add {
		v += w.wide[index]
	}
	w.wide[index] = v
}

func gatherMaxGo(w *windows) {
	w.each(func(output, corner int) { w.narrow[output] = w.wide[corner+w.winner(corner)] })
}

func scatterMaxGo(w *windows) {
	w.each(func(output, corner int) {
		for _, tap := range w.taps {
			w.put(corner+tap, 0)
		}
		w.put(corner+w.winner(corner), w.narrow[output])
	})
}

func gatherMeanGo(w *windows) {
	w.each(func(output, corner int) {
		var sum float32
		for _, tap := range w.taps {
			sum += w.wide[corner+tap]
		}
		w.narrow[output] = sum * w.weight
	})
}

func scatterMeanGo(w *windows) {
	w.each(func(output, corner int) {
		for _, tap := range w.taps {
			w.put(corner+tap, w.narrow[output]*w.weight)
		}
	})
}
