package nn

import "github.com/optzoo/optzoo/host/kernel"

// Backward overwrites dParams and dInput with the gradients of ⟨output, dOutput⟩ at
// the last Forward. It skips the work for one that is nil. With keepSignals it also
// stores the gradient at each matrix block's output, for LayerSignals and SignalMoment.
// Any number of calls to Backward and JVP may follow one Forward.
func (p *Pass) Backward(dOutput, dParams, dInput []float32, keepSignals bool) {
	p.recall()
	dInput = p.perInput(dInput)
	dy := dOutput[:len(p.last().y)]
	if p.model.precision != kernel.Float32 {
		dy = p.work.take(len(dy))
		p.work.copy(dy, dOutput)
		p.round(dy)
	}
	p.live[len(p.frames)] = dy
	for i := len(p.frames) - 1; i >= 0; i-- {
		if f := &p.frames[i]; p.wantsGradient(f.index, dInput) {
			p.pullBack(f, p.part(f, dParams), dInput, keepSignals)
		}
	}
	if dInput != nil {
		p.work.copy(dInput, p.live[0])
	}
	p.work.release(p.live[0])
	clear(p.live)
	if dParams != nil {
		p.round(dParams[:p.size])
	}
}

func (p *Pass) wantsGradient(node int, dInput []float32) bool {
	return dInput != nil || node >= p.firstTrained
}

// pullBack turns the gradient at a frame's output into those of its parameters, input and skip.
func (p *Pass) pullBack(f *frame, dw, dInput []float32, keepSignals bool) {
	dy := p.live[p.slot(f.index)]
	if f.activation != none {
		incoming := dy
		if !p.work.owns(dy) {
			dy = p.work.take(len(dy))
		}
		f.scaleBySlope(dy, incoming)
		p.round(dy)
	}
	if keepSignals {
		p.keepSignals(f, dy)
	}

	var dx []float32
	switch slot := p.slot(f.input); {
	case !p.wantsGradient(f.input, dInput):
	case slot == 0 && p.live[0] == nil:
		dx = dInput
	default:
		dx = p.work.take(len(f.x))
	}
	f.op.backward(f, dy, dw, dx)
	if dx != nil {
		p.contribute(f.input, dx)
	}

	if f.skip == noSkip || !p.wantsGradient(f.skip, dInput) {
		p.work.release(dy)
		return
	}
	if !p.work.owns(dy) { // the caller's dOutput, to which nothing may be added
		borrowed := dy
		dy = p.work.take(len(dy))
		p.work.copy(dy, borrowed)
	}
	p.contribute(f.skip, dy)
}

// contribute adds one reader's part to the gradient at a node's output, and takes over its memory.
func (p *Pass) contribute(node int, part []float32) {
	slot := p.slot(node)
	if p.live[slot] == nil {
		p.live[slot] = part
	} else {
		p.work.add(p.live[slot], part)
		p.work.release(part)
	}
	p.round(p.live[slot])
}

// JVP overwrites dOutput with the derivative of the last Forward's output along
// dParams and dInput. A nil tangent is zero.
func (p *Pass) JVP(dParams, dInput, dOutput []float32) {
	p.recall()
	dOutput = dOutput[:len(p.last().y)]
	p.live[0] = p.perInput(dInput)
	for i := range p.frames {
		f := &p.frames[i]
		dy := dOutput
		if f != p.last() {
			dy = p.work.take(len(f.y))
		}
		p.pushForward(f, p.part(f, dParams), dy)
		p.advance(f, dy)
	}
	clear(p.live)
}

// pushForward writes the tangent of a frame's output.
func (p *Pass) pushForward(f *frame, dw, dy []float32) {
	dx, dSkip := p.operandsOf(f)
	if dw == nil && dx == nil {
		clear(dy)
	} else {
		f.op.tangent(f, dw, dx, dy)
	}
	if dSkip != nil {
		p.work.add(dy, dSkip)
	}
	if f.activation != none {
		f.scaleBySlope(dy, dy)
	}
	p.round(dy)
}
