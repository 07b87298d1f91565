package machine

import "github.com/optzoo/optzoo/sdk/proto"

// Memory returns the bytes of the optimizer's named state, and the most that it
// has used besides: temporaries, activations and the factorizations' workspace.
func (m *Machine) Memory() (kept, scratch int64) {
	floats := 0
	for _, named := range m.state {
		if v := m.table[named.handle]; v.kind == scalarKind {
			kept += 8
		} else {
			floats += v.tensor.size()
		}
	}
	scratch = 4*int64(m.peak-floats-m.Problem.Model.Size()) + m.passBytes + m.solver.Bytes()
	return kept + 4*int64(floats), scratch
}

// ArenaBytes returns how much of the arena has been used so far, from its start.
func (m *Machine) ArenaBytes() int { return 4 * m.peak }

// require stops the trial unless it can have so many more bytes.
func (m *Machine) require(bytes int64) {
	needed := 4*int64(m.top) + m.passBytes + m.solver.Bytes() + bytes
	if limit := 4 * int64(len(m.Arena)); needed > limit {
		panic(&Shortage{Needed: needed, Limit: limit})
	}
}

// plainStepBytes is what any step needs: one pass and one gradient.
func (m *Machine) plainStepBytes() int64 {
	model := m.Problem.Model
	return model.PassBytes(0, len(model.Stages()), int(m.problem.GetBatchRows())) + 4*int64(model.Size())
}

// requireState adds up the state in a list of the setup, so that a shortage is
// known before any of it is allocated.
func (m *Machine) requireState() {
	const beyondAnyMachine = 1 << 58
	var floats int64
	for m.next < len(m.list.GetCode()) {
		if m.advance(); m.op == proto.Op_OP_STATE {
			m.name()
			rows, cols := m.shape()
			floats = min(floats+int64(rows*cols), beyondAnyMachine)
		}
	}
	m.next = 0
	m.require(4*floats + m.plainStepBytes())
}
