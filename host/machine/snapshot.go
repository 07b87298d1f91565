package machine

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine/snapshot"
)

// Save writes all that later steps depend on, with the plugin's blob. It is called between grants.
func (m *Machine) Save(w io.Writer, blob []byte) (err error) {
	defer engine.Catch(&err)
	header := snapshot.Header{
		Step:      m.step,
		FirstLoss: math.Float64bits(m.journal.FirstLoss),
		Curves:    map[string]uint64{},
		Warnings:  m.journal.Warnings,
		Blob:      blob,
	}
	for name, last := range m.journal.Curves {
		header.Curves[name] = math.Float64bits(last)
	}
	arrays := [][]float32{m.Engine.Load(m.params()), m.Buffers()}
	for _, name := range m.state {
		saved, handle := snapshot.State{Name: name}, m.handles[name]
		if v := m.table[handle]; v.kind == scalarKind {
			saved.Scalar = math.Float64bits(m.Engine.Read(engine.Scalar(handle)))
		} else {
			saved.Floats, arrays = v.tensor.Size(), append(arrays, m.Engine.Load(v.tensor))
		}
		header.State = append(header.State, saved)
	}
	m.Engine.Wait() // tells of a failure to load the arrays
	return snapshot.Write(w, header, arrays)
}

// Restore reattaches a snapshot's state, by name, to a machine that has just been
// set up, and returns the plugin's blob. A scalar that the snapshot lacks keeps its first value,
// so that an optimizer can gain one and still read its saved states. After an error the machine is of no more use.
func (m *Machine) Restore(r io.Reader) (blob []byte, err error) {
	defer engine.Catch(&err)
	header, err := snapshot.ReadHeader(r)
	if err != nil {
		return nil, err
	}
	for _, name := range m.state {
		saved := slices.ContainsFunc(header.State, func(s snapshot.State) bool { return s.Name == name })
		if !saved && m.table[m.handles[name]].kind != scalarKind {
			return nil, fmt.Errorf("the snapshot lacks the optimizer's state %q", name)
		}
	}
	for _, saved := range header.State {
		if handle, found := m.handles[saved.Name]; !found || m.table[handle].tensor.Size() != saved.Floats {
			return nil, fmt.Errorf("the optimizer has no state %q of the snapshot's size", saved.Name)
		}
	}

	m.step, m.journal.FirstLoss, m.journal.Warnings = header.Step, math.Float64frombits(header.FirstLoss), header.Warnings
	for name, bits := range header.Curves {
		m.journal.Curves[name] = math.Float64frombits(bits)
	}
	m.restoreScalars(header.State)
	arrays := [][]float32{m.Params(), m.Buffers()}
	for _, saved := range header.State {
		if saved.Floats > 0 {
			arrays = append(arrays, m.Engine.Map(m.table[m.handles[saved.Name]].tensor))
		}
	}
	return header.Blob, snapshot.ReadArrays(r, arrays)
}

func (m *Machine) restoreScalars(state []snapshot.State) {
	m.Engine.Begin()
	defer m.Engine.End()
	for _, saved := range state {
		if saved.Floats == 0 {
			m.set(engine.Scalar(m.handles[saved.Name]), engine.Number{Constant: math.Float64frombits(saved.Scalar)})
		}
	}
}
