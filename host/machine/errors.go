package machine

import (
	"fmt"

	"github.com/optzoo/optzoo/host/engine"
)

// Fault is a command that breaks the protocol.
type Fault struct{ Reason string }

func (f *Fault) Error() string { return f.Reason }

// fail abandons the current command.
func (m *Machine) fail(format string, args ...any) {
	where := "the setup"
	if m.setUp {
		where = fmt.Sprintf("step %d", m.step)
	}
	engine.Abandon(&Fault{Reason: fmt.Sprintf("%v in %s: %s", m.op, where, fmt.Sprintf(format, args...))})
}
