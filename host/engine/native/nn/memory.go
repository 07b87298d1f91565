package nn

import "github.com/optzoo/optzoo/host/task/model"

// PassBytes estimates what a pass over stages [from, to) holds after a Forward and a
// Backward on rows examples: its activations, and SharedBytes.
func (m *Program) PassBytes(from, to, rows int) int64 {
	values := 0
	if m.Precision.RoundsStored() {
		values = m.Stages[from].Inputs
	}
	for _, n := range m.nodes[m.FirstNodes[from]:m.FirstNodes[to]] {
		values += n.Outputs
	}
	return int64(model.Product(4, rows, values)) + m.SharedBytes(from, to, rows)
}

// SharedBytes is the part of PassBytes that holds gradients in flight. All the passes
// of a workspace share that memory, so they need only the largest of these between them.
func (m *Program) SharedBytes(from, to, rows int) int64 {
	inFlight := 3 // in a residual block: the shortcut's, and two along the branch
	widest := m.Stages[from].Inputs
	for _, n := range m.nodes[m.FirstNodes[from]:m.FirstNodes[to]] {
		widest = max(widest, n.Outputs)
		switch n.op.(type) {
		case geluLinear, swigluLinear: // which find their activations again
			inFlight = 4
		}
	}
	return int64(model.Product(4, rows, inFlight, widest))
}

// SignalBytes is the memory that Backward's keepSignals adds to PassBytes.
func (m *Program) SignalBytes(from, to, rows int) int64 {
	values := 0
	for _, block := range m.Blocks {
		if block.Affine() && block.Within(m.Span(from, to)) {
			values += block.Rows * block.Positions
		}
	}
	return int64(model.Product(4, rows, values))
}
