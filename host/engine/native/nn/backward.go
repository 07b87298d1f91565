package nn

import "github.com/optzoo/optzoo/host/task/model"

// Backward overwrites dParams and dInput with the gradients of ⟨output, dOutput⟩ at
// the last Forward. It skips the work for one that is nil. With keepSignals it also
// stores the gradient at each matrix block's output, for LayerSignals and SignalMoment.
// Any number of calls to Backward and JVP may follow one Forward.
func (p *Pass) Backward(dOutput, dParams, dInput []float32, keepSignals bool) {
	p.recall()
	sweep := backwardSweep{Pass: p, dInput: p.perInput(dInput), keepSignals: keepSignals}
	dy := dOutput[:len(p.last().y)]
	if p.precision.RoundsStored() {
		dy = p.work.writableCopy(dy)
		p.round(dy)
	}
	p.live[len(p.frames)] = dy
	for i := len(p.frames) - 1; i >= 0 && sweep.wants(p.frames[i].index); i-- {
		f := &p.frames[i]
		dy, dw := p.live[p.slot(f.index)], p.part(f, dParams)
		if op, ok := f.op.(fusedOperation); ok && fusible(f.Activation) {
			sweep.pullFused(f, op, dy, dw)
		} else {
			sweep.pull(f, dy, dw)
		}
		p.round(dw)
	}
	p.work.copy(sweep.dInput, p.live[0])
	p.work.release(p.live[0])
	clear(p.live)
}

// A backwardSweep is one call of Backward. Each gradient in flight is the workspace's,
// and free to be overwritten, but for the caller's dOutput and dInput.
type backwardSweep struct {
	*Pass
	dInput      []float32
	keepSignals bool
}

// wants reports whether the gradient at a node's output is of any use.
func (s backwardSweep) wants(node int) bool {
	return node != model.NoSkip && (s.dInput != nil || node >= s.firstTrained)
}

// pull turns the gradient at a frame's output into those of its parameters, input and skip.
func (s backwardSweep) pull(f *frame, dy, dw []float32) {
	if f.Activation != model.NoActivation {
		incoming := dy
		dy = s.work.writable(dy)
		f.scaleBySlope(dy, incoming)
		if f.Activation != model.ReLU { // whose slope is 0 or 1
			s.round(dy)
		}
	}
	if s.keepSignals {
		s.saveSignals(f, dy)
	}

	sum := s.live[s.slot(f.Input)]
	if op, ok := f.op.(addingOperation); ok && sum != nil {
		op.backwardAdding(f, dy, dw, sum)
		s.round(sum)
	} else {
		dx := s.inputGradient(f)
		f.op.backward(f, dy, dw, dx)
		if sum == nil && f.onlySelects() {
			s.live[s.slot(f.Input)] = dx
		} else {
			s.contribute(f.Input, dx)
		}
	}

	if s.wants(f.Skip) {
		s.contribute(f.Skip, s.work.writableCopy(dy))
	} else {
		s.work.release(dy)
	}
}

// pullFused is pull in one kernel, which leaves one of its results in dy's place.
func (s backwardSweep) pullFused(f *frame, op fusedOperation, dy, dw []float32) {
	var dx, dSkip []float32
	switch {
	case s.wants(f.Skip):
		dx, dSkip = s.inputGradient(f), s.work.writable(dy)
	case s.wants(f.Input):
		dx = s.work.writable(dy)
	default:
		s.work.release(dy)
	}
	op.backwardFused(f, dy, dw, dx, dSkip)
	s.contribute(f.Input, dx)
	s.contribute(f.Skip, dSkip)
}

// inputGradient gives memory for a frame's part of the gradient at its input, or nil if none is wanted.
func (s backwardSweep) inputGradient(f *frame) []float32 {
	switch {
	case !s.wants(f.Input):
		return nil
	case s.slot(f.Input) == 0 && s.live[0] == nil:
		return s.dInput
	}
	return s.work.take(len(f.x))
}

// contribute adds one reader's part to the gradient at a node's output, and takes over its memory.
func (s backwardSweep) contribute(node int, part []float32) {
	if part == nil {
		return
	}
	slot := s.slot(node)
	if s.live[slot] == nil {
		s.live[slot] = part
	} else {
		s.work.add(s.live[slot], part)
		s.work.release(part)
	}
	s.round(s.live[slot])
}
