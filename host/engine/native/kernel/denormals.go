package kernel

import "runtime"

// FlushDenormals locks the goroutine to its thread and makes that thread treat
// denormal numbers as zero, until restore is called. Many CPUs are far slower
// on such numbers, which decaying averages reach all the time. Calls may nest.
//
// Jobs and products always run in this mode. The purego build has no such mode.
func FlushDenormals() (restore func()) {
	runtime.LockOSThread()
	control := floatControl()
	if control&flushBits == flushBits {
		return runtime.UnlockOSThread
	}
	setFloatControl(control | flushBits)
	return keepDenormals
}

func keepDenormals() {
	setFloatControl(floatControl() &^ flushBits)
	runtime.UnlockOSThread()
}
