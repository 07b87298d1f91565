package machine

import (
	"github.com/optzoo/optzoo/sdk/proto"
)

const maxDepth = 256

// frame is an open block.
type frame struct {
	op     proto.Op
	mark   mark
	body   int // where a repeat's commands start
	rounds int // how many more times they run
}

func (m *Machine) open(rounds int) {
	if len(m.frames) == maxDepth {
		m.fail("blocks are nested more than %d deep", maxDepth)
	}
	m.frames = append(m.frames, frame{op: m.op, mark: m.mark(), body: m.next, rounds: rounds})
}

func (m *Machine) beginStep() {
	if len(m.frames) > 0 || m.step >= m.grantEnd {
		m.fail("no step was granted here")
	}
	m.open(0)
	m.current = stepState{}
}

// decisive reads a number that decides what runs next, and so waits for the engine unless it is a constant.
// It is 0 after a divergence, which ends the list.
func (m *Machine) decisive() float64 {
	x := m.number()
	if !x.IsScalar {
		return x.Constant
	}
	if m.catchUp(); m.Diverged() {
		return 0
	}
	return m.Engine.Read(x.Scalar)
}

func (m *Machine) beginScope() { m.open(0) }

func (m *Machine) beginRepeat() {
	rounds := m.decisive()
	if !(rounds >= 0 && rounds <= proto.MaxRepeats) {
		m.fail("the number of rounds is %g, and must be from 0 to %d", rounds, proto.MaxRepeats)
	}
	if rounds < 1 {
		m.skipBlock()
		return
	}
	m.open(int(rounds) - 1)
}

func (m *Machine) beginIf() {
	if m.decisive() == 0 {
		m.skipBlock()
		return
	}
	m.open(0)
}

func (m *Machine) until() {
	loop := len(m.frames) - 1
	for loop >= 0 && m.frames[loop].op != proto.Op_OP_REPEAT {
		loop--
	}
	if loop < 0 {
		m.fail("it is not inside an OP_REPEAT block")
	}
	if m.decisive() == 0 {
		return
	}
	for range len(m.frames) - loop {
		m.skipBlock()
	}
	m.release(m.frames[loop].mark)
	m.frames = m.frames[:loop]
}

func (m *Machine) end() {
	if len(m.frames) == 0 {
		m.fail("no block is open")
	}
	top := &m.frames[len(m.frames)-1]
	m.release(top.mark)
	if top.rounds > 0 {
		top.rounds--
		m.next = top.body
		return
	}
	if top.op == proto.Op_OP_STEP {
		m.Engine.EndStep()
		m.step++
		m.journal.CountStep()
	}
	m.frames = m.frames[:len(m.frames)-1]
}

// skipBlock moves past the OP_END of the block that the decoder is in.
func (m *Machine) skipBlock() {
	for depth := 1; depth > 0; {
		if m.next == len(m.list.GetCode()) {
			m.fail("a skipped block must end in the list that it begins in")
		}
		m.advance()
		switch m.op {
		case proto.Op_OP_STEP, proto.Op_OP_SCOPE, proto.Op_OP_REPEAT, proto.Op_OP_IF:
			depth++
		case proto.Op_OP_END:
			depth--
		}
	}
}

func (m *Machine) checkOpenBlocks() {
	for _, open := range m.frames {
		if open.op == proto.Op_OP_REPEAT || open.op == proto.Op_OP_IF {
			m.fail("an %v block must end in the list that it begins in", open.op)
		}
	}
}
