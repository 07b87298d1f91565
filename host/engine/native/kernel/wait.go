package kernel

import (
	"sync/atomic"
	"time"
)

// spin polls until ready holds or the limit is passed, and returns the time at its last look at the clock.
func spin(limit time.Duration, ready func() bool) (waited time.Duration) {
	const pollsPerClockReading = 32
	var start time.Time
	for waited <= limit {
		for range pollsPerClockReading {
			if ready() {
				return waited
			}
			pause()
		}
		if start.IsZero() {
			start = time.Now()
		} else {
			waited = time.Since(start)
		}
	}
	return waited
}

// wakeUp lets one goroutine sleep until another has made a condition true. While
// nobody sleeps, a signal costs one load.
type wakeUp struct {
	asleep atomic.Bool
	wake   chan struct{} // with room for one
}

// sleep returns when ready holds or, at the latest, at the next signal.
func (b *wakeUp) sleep(ready func() bool) {
	b.asleep.Store(true)
	if ready() && b.asleep.CompareAndSwap(true, false) {
		return
	}
	<-b.wake
}

func (b *wakeUp) signal() {
	if b.asleep.Load() && b.asleep.CompareAndSwap(true, false) {
		b.wake <- struct{}{}
	}
}
