package nn

import "github.com/optzoo/optzoo/host/engine/native/kernel"

// PassBytes estimates what a pass over stages [from, to) holds after a Forward and a
// Backward on rows examples: its activations, and SharedBytes.
func (m *Model) PassBytes(from, to, rows int) int64 {
	values := 0
	if m.precision != kernel.Float32 {
		values = m.layout.Stages[from].Inputs
	}
	for _, n := range m.nodes[m.firstNodes[from]:m.firstNodes[to]] {
		values += n.outputs
	}
	return int64(product(4, rows, values)) + m.SharedBytes(from, to, rows)
}

// SharedBytes is the part of PassBytes that holds gradients in flight. All the passes
// of a workspace share that memory, so they need only the largest of these between them.
func (m *Model) SharedBytes(from, to, rows int) int64 {
	inFlight := 3 // in a residual block: the shortcut's, and two along the branch
	widest := m.layout.Stages[from].Inputs
	for _, n := range m.nodes[m.firstNodes[from]:m.firstNodes[to]] {
		widest = max(widest, n.outputs)
		if _, activatesAgain := n.op.(geluLinear); activatesAgain {
			inFlight = 4
		}
	}
	return int64(product(4, rows, inFlight, widest))
}

// SignalBytes is the memory that Backward's keepSignals adds to PassBytes.
func (m *Model) SignalBytes(from, to, rows int) int64 {
	values := 0
	for _, block := range m.layout.Blocks {
		if block.Affine() && block.Within(m.layout.Span(from, to)) {
			values += block.Rows * block.Positions
		}
	}
	return int64(product(4, rows, values))
}
