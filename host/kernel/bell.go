package kernel

import (
	"sync/atomic"
	"time"
)

// spin polls until ready holds or the time is up, and reports which it was.
func spin(limit time.Duration, ready func() bool) bool {
	const pollsPerClockReading = 32
	var start time.Time
	for {
		for range pollsPerClockReading {
			if ready() {
				return true
			}
			pause()
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > limit {
			return false
		}
	}
}

// bell lets one goroutine sleep until another has made a condition true. While
// nobody sleeps, ringing it costs one load.
type bell struct {
	asleep atomic.Bool
	wake   chan struct{} // with room for one
}

// sleep returns when ready holds or, at the latest, at the next ring.
func (b *bell) sleep(ready func() bool) {
	b.asleep.Store(true)
	if ready() && b.asleep.CompareAndSwap(true, false) {
		return
	}
	<-b.wake
}

func (b *bell) ring() {
	if b.asleep.Load() && b.asleep.CompareAndSwap(true, false) {
		b.wake <- struct{}{}
	}
}
