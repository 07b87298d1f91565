package machine

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/internal/splitmix"
	"github.com/optzoo/optzoo/sdk/proto"
)

// stepState is reset when a step begins.
type stepState struct {
	trackedStages int // how many have updated their running statistics
	latestBatch   int // of the last forward pass or JVP
	hasLoss       bool
	draws         uint64
}

// batch reads which of the step's batches a command is about.
func (m *Machine) batch() (batch engine.Batch, rows int) {
	if !m.setUp {
		m.fail("there are no batches before the first step")
	}
	index := m.integer("the batch", 0, proto.Batches-1)
	return m.BatchAt(m.step, index), m.Problem.Rows(m.step, index)
}

// BatchAt names one of a step's batches, with its dropout masks. The step's own has index 0.
func (m *Machine) BatchAt(step, index int) engine.Batch {
	return engine.Batch{Step: step, Index: index, DropoutSeed: m.seedAt(step, uint64(index))}
}

// seedAt derives a seed from the trial's, a step and a stream, so that no
// random state needs saving.
func (m *Machine) seedAt(step int, stream uint64) uint64 {
	var x uint64
	for _, word := range [...]uint64{m.Seed, uint64(step), stream} {
		x = splitmix.At(x+word, 0)
	}
	return x
}

// nextSeed is for an optimizer's own draws. The streams below them are the batches' dropout masks.
func (m *Machine) nextSeed() uint64 {
	m.current.draws++
	return m.seedAt(m.step, proto.Batches+m.current.draws)
}

func (m *Machine) loss() {
	batch, rows := m.batch()
	sampled := m.flag("sampled_labels")
	output, gradient := m.dense("the output", rows, m.layout.Outputs), m.optional("the gradient", rows, m.layout.Outputs)
	loss := m.pushScalar()
	if sampled {
		m.Engine.SampledLoss(loss, batch, m.nextSeed(), output, gradient)
		return
	}
	m.Engine.Loss(loss, batch, output, gradient)
	if batch.Index == 0 && !m.current.hasLoss {
		m.current.hasLoss = true
		m.journal.AwaitLoss()
		m.watch(engine.Number{Scalar: loss, IsScalar: true})
	}
}

// output reads predictions for any number of examples.
func (m *Machine) output(what string) tensor {
	t := m.tensor()
	if t.Cols != m.layout.Outputs || !t.Contiguous() {
		m.fail("%s is %d×%d, and must be contiguous with %d columns", what, t.Rows, t.Cols, m.layout.Outputs)
	}
	return t
}

func (m *Machine) discrepancy() {
	m.use(proto.Need_NEED_DISCREPANCY)
	moved := m.output("the moved output")
	old, gradient := m.dense("the old output", moved.Rows, moved.Cols), m.optional("the gradient", moved.Rows, moved.Cols)
	batch := m.BatchAt(m.step, m.current.latestBatch)
	if len(m.operands) > 0 {
		batch, _ = m.batch()
	}
	m.Engine.Discrepancy(m.pushScalar(), batch, moved, old, gradient)
}

func (m *Machine) curvature() {
	m.use(proto.Need_NEED_GAUSS_NEWTON)
	dst := m.output("the product")
	output, v := m.dense("the output", dst.Rows, dst.Cols), m.dense("the vector", dst.Rows, dst.Cols)
	m.Engine.Curvature(m.BatchAt(m.step, m.current.latestBatch), dst, output, v)
}

func (m *Machine) labeledShare() {
	batch, _ := m.batch()
	m.Engine.LabeledShare(m.pushScalar(), batch)
}
