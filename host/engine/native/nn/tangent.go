package nn

import "github.com/optzoo/optzoo/host/task/model"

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
	if f.Activation != model.NoActivation {
		f.scaleBySlope(dy, dy)
	}
	p.round(dy)
}
