package nn

import "github.com/optzoo/optzoo/host/engine/native/kernel"

// A DeferredGradient is a layer's part of dParams that is yet to be written, by kernel.Pool.FinishRows.
type DeferredGradient struct {
	*kernel.DeferredOuter
	Offset int // in dParams
}

// deferrals is a workspace's memory for deferred gradients. The first count are in use.
type deferrals struct {
	gradients []DeferredGradient
	count     int
}

// BackwardDeferring is Backward, but leaves the gradients of large dense layers under a small batch to the caller,
// who can then use each part while it is in cache. They come last layer first, need nothing else of the pass,
// and are valid until the workspace's next BackwardDeferring.
func (p *Pass) BackwardDeferring(dOutput, dParams, dInput []float32, keepSignals bool) []DeferredGradient {
	d := &p.work.deferred
	d.count, p.deferring = 0, !p.precision.RoundsStored() // a 16-bit gradient is rounded at once
	defer func() { p.deferring = false }()
	p.Backward(dOutput, dParams, dInput, keepSignals)
	return d.gradients[:d.count]
}

// sumOuter writes or defers a frame's gradient dw = dyᵀ·x.
func (f *frame) sumOuter(dy, x, dw kernel.Matrix) {
	if !f.deferring || !f.work.pool.WorthDeferring(dy, x) {
		f.products().SumOuter(dy, x, dw)
		return
	}
	d := &f.work.deferred
	if d.count == len(d.gradients) {
		d.gradients = append(d.gradients, DeferredGradient{DeferredOuter: new(kernel.DeferredOuter)})
	}
	next := &d.gradients[d.count]
	next.Offset = f.Params.Offset - f.firstParam
	f.products().DeferOuter(next.DeferredOuter, dy, x, dw)
	d.count++
}

// DeferredBytes is the memory that the workspace holds for deferred gradients.
func (w *Workspace) DeferredBytes() (bytes int64) {
	for _, g := range w.deferred.gradients {
		bytes += g.Bytes()
	}
	return bytes
}
