package machine

import "fmt"

// Fault is a command that breaks the protocol.
type Fault struct{ Reason string }

func (f *Fault) Error() string { return f.Reason }

// Shortage is a need for more memory than the trial may have. Nothing was allocated for it.
type Shortage struct{ Needed, Limit int64 }

func (s *Shortage) Error() string {
	const mebibyte = 1 << 20
	return fmt.Sprintf("needs at least %.0f MiB of memory, and has %.0f MiB",
		float64(s.Needed)/mebibyte, float64(s.Limit)/mebibyte)
}

// fail abandons the current command. As in a parser, a panic spares every operand its own error check.
func (m *Machine) fail(format string, args ...any) {
	where := "the setup"
	if m.setUp {
		where = fmt.Sprintf("step %d", m.step)
	}
	panic(&Fault{Reason: fmt.Sprintf("%v in %s: %s", m.op, where, fmt.Sprintf(format, args...))})
}

// catch is deferred to turn this package's own panics into errors.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Fault:
		*err = cause
	case *Shortage:
		*err = cause
	default:
		panic(cause)
	}
}
