// Package subprocess runs the host's children, so that none hears Ctrl-C and none outlives it.
package subprocess

import (
	"errors"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// LastMoment is how long a process that is on its way out is waited for.
const LastMoment = 250 * time.Millisecond

// Child is a process that has started.
type Child struct {
	Cmd *exec.Cmd
	// Gone is closed once the process has ended, and its output is read.
	Gone chan struct{}
}

// Start starts cmd in a process group of its own.
func Start(cmd *exec.Cmd) (*Child, error) {
	c := &Child{Cmd: cmd, Gone: make(chan struct{})}
	isolate(cmd)
	cmd.WaitDelay = LastMoment // a process that the child started may hold the pipes for ever
	started := make(chan error)
	go func() {
		// Linux signals a child when the thread that started it ends, so this one must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err != nil {
			return
		}
		if errors.Is(cmd.Wait(), exec.ErrWaitDelay) {
			c.KillAll()
		}
		close(c.Gone)
	}()
	return c, <-started
}

// EndsWithin reports whether the process is gone by then.
func (c *Child) EndsWithin(wait time.Duration) bool {
	select {
	case <-c.Gone:
		return true
	case <-time.After(wait):
		return false
	}
}

// AskToExit reports whether the process could be told to. Windows has no such signal, nor has a plugin there a socket file to remove.
func (c *Child) AskToExit() bool { return c.Cmd.Process.Signal(syscall.SIGTERM) == nil }
