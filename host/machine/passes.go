package machine

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

// pass is a forward pass that a plugin can refer to.
type pass struct {
	id          engine.Pass
	model.Stage // its stages, joined
	batch, rows int
	hasSignals  bool // they are from the last time that it was differentiated
}

func (m *Machine) forward() {
	batch, rows := m.batch()
	count := len(m.layout.Stages)
	f := engine.Forward{Batch: batch, From: m.integer("the first stage", 0, count-1)}
	f.To = m.integer("the end of the stages", f.From+1, count)
	span := m.layout.Span(f.From, f.To)
	f.Params = m.dense("the column of parameters", span.Size, 1)
	f.Input = m.optional("the input", rows, span.Inputs)
	f.Output = m.dense("the output", rows, span.Outputs)
	if f.Input.Rows == 0 && f.From > 0 {
		m.fail("stage %d needs an input: only the first stage takes the batch's", f.From)
	}
	if f.To-f.From < count {
		m.use(proto.Need_NEED_STAGES)
	}
	if batch.Index == 0 && f.From == m.current.trackedStages {
		f.Track, m.current.trackedStages = true, f.To
	}
	m.passes = append(m.passes, pass{id: m.Engine.Forward(f), Stage: span, batch: batch.Index, rows: rows})
	m.current.latestBatch = batch.Index
	m.pushTemporary(value{kind: passKind, pass: len(m.passes) - 1})
}

func (m *Machine) pass() *pass { return &m.passes[m.lookUp(m.word(), passKind).pass] }

func (m *Machine) backward() {
	p := m.pass()
	dOutput := m.dense("the gradient at the output", p.rows, p.Outputs)
	dParams := m.optional("the parameters' gradient", p.Size, 1)
	dInput := m.optional("the input's gradient", p.rows, p.Inputs)
	if p.hasSignals = m.flag("keep_signals"); p.hasSignals {
		m.use(proto.Need_NEED_LAYER_STATISTICS)
	}
	m.Engine.Backward(p.id, dOutput, dParams, dInput, p.hasSignals)
	m.countDerivative(p)
}

func (m *Machine) jvp() {
	m.use(proto.Need_NEED_GAUSS_NEWTON)
	p := m.pass()
	dParams := m.optional("the parameters' tangent", p.Size, 1)
	dInput := m.optional("the input's tangent", p.rows, p.Inputs)
	dOutput := m.dense("the output's tangent", p.rows, p.Outputs)
	p.hasSignals, m.current.latestBatch = false, p.batch
	m.Engine.JVP(p.id, dParams, dInput, dOutput)
	m.countDerivative(p)
}

func (m *Machine) countDerivative(p *pass) {
	m.journal.CountDerivative(float64(p.Size) / float64(m.layout.Size))
}
