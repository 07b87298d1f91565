//go:build purego || !(amd64 || arm64)

package kernel

// Plain Go cannot reach the control register, so it keeps its denormals.
const flushBits = 0

func assemblySets() []*kernelSet { return nil }
func floatControl() uint32       { return 0 }
func setFloatControl(uint32)     {}
func pause()                     {}
