//go:build purego || !(amd64 || arm64)

package kernel

// Plain Go cannot reach the control register, so it keeps its denormals.
const flushBits = 0

var installers map[string]func(*kernelSet)

func floatControl() uint32   { return 0 }
func setFloatControl(uint32) {}
func pause()                 {}
