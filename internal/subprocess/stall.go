package subprocess

import "time"

// PreventStalls starts a ticker that runs until the program ends. A program that starts children calls it from main.
//
// In Go 1.26 and 1.27, a garbage collection that begins just as a goroutine enters a system call can overlook it. The whole
// program then stands still until the call returns, a timer is due or a minute has passed, and a wait for
// a child doesn't return while the child waits for us. So a timer is always about to be due.
func PreventStalls() {
	go func() {
		for ticks := time.Tick(LastMoment); ; {
			<-ticks
		}
	}()
}
