package engine

import (
	"fmt"
)

// Shortage is a need for more memory than the trial may have. Nothing was allocated for it.
type Shortage struct{ Needed, Limit int64 }

func (s *Shortage) Error() string {
	const mebibyte = 1 << 20
	if s.Limit < mebibyte {
		return fmt.Sprintf("needs at least %d bytes of memory, and has %d", s.Needed, s.Limit)
	}
	return fmt.Sprintf("needs at least %.0f MiB of memory, and has %.0f MiB",
		float64(s.Needed)/mebibyte, float64(s.Limit)/mebibyte)
}

// Unmet is a need of the optimizer's that the task or its model can't meet.
type Unmet struct{ Reason string }

func (u *Unmet) Error() string { return u.Reason }

// Failure is the end of an engine that runs in a process of its own: that died, or ran out of memory.
type Failure struct {
	Cause string
	// Stderr is the end of what it printed.
	Stderr string
}

func (f *Failure) Error() string { return f.Cause }

type abandoned struct{ error }

// Abandon ends the current command with an error. As in a parser, a panic spares every operand its own check.
func Abandon(err error) { panic(abandoned{err}) }

// Catch is deferred to turn Abandon's panic into its error.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case abandoned:
		*err = cause.error
	default:
		panic(cause)
	}
}
