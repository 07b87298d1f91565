// Package machine checks a plugin's commands, keeps their handles, and passes them on to an engine.
// It does no arithmetic, and knows no layer and no process.
package machine

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/optzoo/optzoo/host/engine"
	"github.com/optzoo/optzoo/host/machine/journal"
	"github.com/optzoo/optzoo/host/task/model"
	"github.com/optzoo/optzoo/sdk/proto"
)

// Numerics is raised whenever the host computes other bits from the same inputs.
const Numerics = 4

// ErrInterrupted is what Execute returns after Interrupt.
var ErrInterrupted = errors.New("interrupted")

// Config describes one trial.
type Config struct {
	Engine engine.Engine
	// Problem is what the plugin is told, and Examples the size of the training set.
	Problem  *proto.Problem
	Examples int
	Seed     uint64
}

// Machine is the state of one trial. Only Interrupt may be called from a second goroutine.
type Machine struct {
	Config
	values
	decoder

	layout  *model.Layout
	journal *journal.Journal
	frames  []frame
	current stepState
	// The needs that are known to be met: by a check in advance, or at their first use.
	declared, undeclared []proto.Need

	evaluated tensor
	refreshed refreshedStatistics

	setUp          bool
	step, grantEnd int
	interrupted    atomic.Bool
}

// New makes a machine that is ready for the setup's commands, once the caller has
// written the first weights to Params and Buffers. Its error is a *engine.Shortage.
func New(config Config) (m *Machine, err error) {
	defer engine.Catch(&err)
	m = &Machine{Config: config, values: values{handles: map[string]int{}}, layout: config.Engine.Layout(), journal: journal.New()}
	m.Engine.Require(4 * int64(m.layout.Size))
	m.evaluated = m.Engine.Allocate(m.layout.Size, 1, true)
	m.push(value{kind: tensorKind, tensor: m.evaluated})
	return m, nil
}

// Describe returns all that a plugin is told about the problem.
func (m *Machine) Describe() *proto.Problem { return m.Problem }

func (m *Machine) params() tensor { return m.table[proto.ParamsHandle].tensor }

// Params returns the parameters, which may be written until the next list.
func (m *Machine) Params() []float32 { return m.Engine.Map(m.params()) }

// Trained returns the parameters, only to be read.
func (m *Machine) Trained() []float32 { return m.Engine.Load(m.params()) }

// Buffers returns the running statistics.
func (m *Machine) Buffers() []float32 { return m.Engine.Buffers() }

// Evaluated returns the weights to evaluate and save: the parameters, unless the optimizer named others.
func (m *Machine) Evaluated() []float32 { return m.Engine.Load(m.evaluated) }

// Step returns the number of steps completed.
func (m *Machine) Step() int { return m.step }

// Interrupt makes Execute return before its next command, now and from now on.
func (m *Machine) Interrupt() {
	m.interrupted.Store(true)
	m.Engine.Interrupt()
}

// Grant allows the next steps, and starts their clock.
func (m *Machine) Grant(steps int) {
	m.grantEnd = m.step + steps
	m.journal.Grant()
}

// Finish waits for the engine, and checks that the setup or the grant is complete, as the plugin says it is.
func (m *Machine) Finish() (err error) {
	defer engine.Catch(&err)
	switch m.catchUp(); {
	case m.Diverged():
		return nil
	case len(m.frames) > 0:
		return &Fault{Reason: fmt.Sprintf("the plugin said it was done inside an %v block", m.frames[len(m.frames)-1].op)}
	case m.step < m.grantEnd:
		return &Fault{Reason: fmt.Sprintf("the plugin said it was done at step %d, and was granted steps up to %d", m.step, m.grantEnd)}
	}
	m.setUp = true
	for _, warning := range m.Engine.Warnings() {
		m.journal.Warn(warning)
	}
	return nil
}

// catchUp waits for the engine, and brings the journal up to date.
func (m *Machine) catchUp() {
	m.Engine.Wait()
	m.journal.Discount(m.Engine.Preparing())
	m.journal.CountLoading(m.Engine.Loading())
	m.journal.Fill(m.Engine.Watched())
}

// Diverged reports whether training is known to have broken down. Execute runs nothing after that.
func (m *Machine) Diverged() bool { return m.journal.Diverged() }

// Progress tells what the current grant has done. Its clock runs until this call.
func (m *Machine) Progress() journal.Progress { return m.journal.Progress() }
