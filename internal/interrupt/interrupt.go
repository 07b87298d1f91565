// Package interrupt turns Ctrl-C and SIGTERM into a request to stop, and ends a process that doesn't heed it.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const (
	// duplicateWindow is the time in which a second signal is taken for a copy of the first. `timeout`, for one,
	// signals its child and then its whole process group.
	duplicateWindow = time.Second
	// grace is how much longer the work has to stop by itself.
	grace = 3 * time.Second
	// HoldLimit is how long after a signal a Hold is honoured.
	HoldLimit = time.Minute
)

var holds sync.RWMutex

// Hold keeps signals from ending the process until release is called, so that what
// would outlive the process can be undone. They still end the context of Notify.
func Hold() (release func()) {
	holds.RLock()
	return holds.RUnlock
}

// Notify returns a context that ends at the first signal. If the process is still
// there a few seconds later, or is signalled again, exit is called and must end it.
func Notify(parent context.Context, exit func()) context.Context {
	ctx, cancel := context.WithCancel(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		// Ctrl-C also ends the `tee` that reads our messages, and the terminal may be closed next.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
		cancel()
		awaitHolds()
		awaitGrace(signals)
		exit()
	}()
	return ctx
}

func awaitHolds() {
	released := make(chan struct{})
	go func() {
		holds.Lock()
		defer holds.Unlock()
		close(released)
	}()
	select {
	case <-released:
	case <-time.After(HoldLimit):
	}
}

func awaitGrace(signals <-chan os.Signal) {
	time.Sleep(duplicateWindow)
	if len(signals) > 0 {
		<-signals
	}
	select {
	case <-signals:
	case <-time.After(grace):
	}
}
