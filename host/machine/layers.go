package machine

import (
	"fmt"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

// layer reads a pass, and a matrix block that lies in it.
func (m *Machine) layer() (p *pass, index int, block model.Block) {
	m.use(proto.Need_NEED_LAYER_STATISTICS)
	p = m.pass()
	blocks := m.layout.Blocks
	index = m.integer("the block", 0, len(blocks)-1)
	block = blocks[index]
	if !block.Affine() {
		m.fail("block %s has the role %v, and so no inputs or signals", block.Name, block.Role)
	}
	if block.Opaque {
		engine.Abandon(&engine.Unmet{Reason: fmt.Sprintf("needs the inputs and signals of %s, which the module does not show", block.Name)})
	}
	if !block.Within(p.Stage) {
		m.fail("block %s is not inside the pass", block.Name)
	}
	return p, index, block
}

// observedLayer is layer for a command that needs the signals.
func (m *Machine) observedLayer() (p *pass, index int, block model.Block) {
	if p, index, block = m.layer(); !p.hasSignals {
		m.fail("the pass has no signals: it was not last differentiated with keep_signals")
	}
	return p, index, block
}

func (m *Machine) examples(p *pass) (first, count int) {
	first = m.integer("the first example", 0, p.rows-1)
	return first, m.integer("the number of examples", 1, p.rows-first)
}

func (m *Machine) layerInputs() {
	p, index, block := m.layer()
	first, count := m.examples(p)
	dst := m.dense("the matrix of inputs", count*block.Positions, block.Cols)
	m.Engine.LayerInputs(p.id, index, first, count, dst)
}

func (m *Machine) layerSignals() {
	p, index, block := m.observedLayer()
	first, count := m.examples(p)
	dst := m.dense("the matrix of signals", count*block.Positions, block.Rows)
	m.Engine.LayerSignals(p.id, index, first, count, dst)
}

func (m *Machine) inputMoment() {
	p, index, block := m.layer()
	dst := m.dense("the moment", block.Cols, block.Cols)
	m.Engine.InputMoment(p.id, index, dst)
}

func (m *Machine) signalMoment() {
	p, index, block := m.observedLayer()
	dst := m.dense("the moment", block.Rows, block.Rows)
	m.Engine.SignalMoment(p.id, index, dst)
}
