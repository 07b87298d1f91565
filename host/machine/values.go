package machine

import (
	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/sdk/proto"
)

const maxValues = 1 << 20

type tensor = engine.Tensor

type kind string

const (
	tensorKind kind = "tensor"
	scalarKind kind = "scalar"
	passKind   kind = "pass"
)

// value is what a handle stands for. A scalar lies in the engine, under its handle's number.
type value struct {
	kind   kind
	tensor tensor
	pass   int // in passes
}

// values is a stack of handles over the engine's stack of memory: a block's end pops both.
type values struct {
	table   []value
	passes  []pass
	state   []string       // its names, in order
	handles map[string]int // of the state, by name
}

type mark struct{ handles, passes, top int }

func (m *Machine) mark() mark {
	return mark{handles: len(m.table), passes: len(m.passes), top: m.Engine.Top()}
}

func (m *Machine) release(to mark) {
	for i := len(m.passes) - 1; i >= to.passes; i-- {
		m.Engine.Free(m.passes[i].id)
	}
	m.table, m.passes = m.table[:to.handles], m.passes[:to.passes]
	m.Engine.Release(to.top)
}

func (m *Machine) push(v value) {
	if len(m.table) == maxValues {
		m.fail("more than %d values are alive; scopes free them", maxValues)
	}
	m.table = append(m.table, v)
}

// pushTemporary refuses a value that would outlive the setup without being checkpointed.
func (m *Machine) pushTemporary(v value) {
	if len(m.frames) == 0 {
		m.fail("a %s made in the setup must be named state, or be made inside a scope", v.kind)
	}
	m.push(v)
}

// pushScalar makes a handle for a scalar that the engine is about to write.
func (m *Machine) pushScalar() engine.Scalar {
	m.pushTemporary(value{kind: scalarKind})
	return engine.Scalar(len(m.table) - 1)
}

func (m *Machine) lookUp(handle int64, want kind) *value {
	if handle < 0 || handle >= int64(len(m.table)) {
		m.fail("handle %d is not among the %d that are alive", handle, len(m.table))
	}
	found := &m.table[handle]
	if found.kind != want {
		m.fail("handle %d is a %s, where a %s belongs", handle, found.kind, want)
	}
	return found
}

func (m *Machine) newTensor() {
	rows, cols := m.shape()
	m.pushTemporary(value{kind: tensorKind, tensor: m.Engine.Allocate(rows, cols, false)})
}

func (m *Machine) newState() {
	m.nameState()
	rows, cols := m.shape()
	t := m.Engine.Allocate(rows, cols, !m.flag("full_precision"))
	m.Engine.Elementwise(proto.Op_OP_FILL, t, [3]tensor{}, [2]engine.Number{})
	m.push(value{kind: tensorKind, tensor: t})
}

func (m *Machine) newStateScalar() {
	m.nameState()
	m.push(value{kind: scalarKind})
	m.set(engine.Scalar(len(m.table)-1), engine.Number{})
}

// nameState names the value that is pushed next.
func (m *Machine) nameState() {
	name := m.name()
	if m.setUp || len(m.frames) > 0 {
		m.fail("state %q must be made in the setup, outside any block", name)
	}
	if _, taken := m.handles[name]; taken {
		m.fail("two pieces of state are named %q", name)
	}
	m.handles[name] = len(m.table)
	m.state = append(m.state, name)
}

func (m *Machine) newView() {
	parent := m.tensor()
	view := tensor{Offset: parent.Offset + m.integer("the offset", 0, parent.End()-parent.Offset-1), Rounded: parent.Rounded}
	view.Rows, view.Cols = m.shape()
	view.RowStride, view.ColStride = m.integer("the row stride", 1, maxSide), m.integer("the column stride", 1, maxSide)
	if view.End() > parent.End() {
		m.fail("the view ends %d elements past its %d×%d tensor", view.End()-parent.End(), parent.Rows, parent.Cols)
	}
	rowsApart := view.Rows == 1 || view.RowStride > (view.Cols-1)*view.ColStride
	colsApart := view.Cols == 1 || view.ColStride > (view.Rows-1)*view.RowStride
	if !rowsApart && !colsApart {
		m.fail("the view's rows and columns run into each other")
	}
	m.push(value{kind: tensorKind, tensor: view.Normalized()})
}

func (m *Machine) evaluateAt() {
	if m.setUp || len(m.frames) > 0 {
		m.fail("it belongs in the setup, outside any block")
	}
	m.evaluated = m.dense("the weights", m.layout.Size, 1)
}
