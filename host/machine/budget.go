package machine

import "github.com/optzoo/optzoo/sdk/proto"

// Memory returns the bytes of the optimizer's named state, and the most that it
// has used besides: temporaries, activations and the factorizations' workspace.
func (m *Machine) Memory() (kept, scratch int64) {
	floats := 0
	for _, handle := range m.handles {
		if v := m.table[handle]; v.kind == scalarKind {
			kept += 8
		} else {
			floats += v.tensor.Size()
		}
	}
	shared, private := m.Engine.Used()
	return kept + 4*int64(floats), shared + private - 4*int64(floats+m.layout.Size)
}

// ArenaBytes returns how much of the shared memory has been used so far, from its start.
func (m *Machine) ArenaBytes() int {
	shared, _ := m.Engine.Used()
	return int(shared)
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
	m.Engine.Require(4 * floats)
}
