package machine

import (
	"context"

	"github.com/optzoo/optzoo/host/engine"
)

// After this many batches, as Schedule-Free's authors advise, half a percent of the old statistics is left.
const refreshBatches = 50

// refreshedStatistics are running statistics at the evaluated weights.
type refreshedStatistics struct {
	step    int
	buffers []float32
}

// Averages reports whether the optimizer has named other weights to evaluate than the parameters.
func (m *Machine) Averages() bool { return m.evaluated != m.params() }

// EvaluatedBuffers returns the running statistics that go with Evaluated. Those of training
// describe the parameters, so for other weights a copy is brought up to date on the trial's first
// batches. It is called between grants, and changes nothing that later steps depend on.
func (m *Machine) EvaluatedBuffers(ctx context.Context) (_ []float32, err error) {
	defer engine.Catch(&err)
	if m.layout.BufferSize == 0 || m.step == 0 || !m.Averages() {
		return m.Buffers(), nil
	}
	r := &m.refreshed
	if r.step == m.step {
		return r.buffers, nil
	}
	r.buffers = append(r.buffers[:0], m.Buffers()...)
	for step := range refreshBatches {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		m.Engine.Track(m.evaluated, m.BatchAt(step, 0), r.buffers)
	}
	r.step = m.step
	return r.buffers, nil
}
