//go:build !purego

package kernel

// flushBits is FPCR's "flush to zero".
const flushBits = 1 << 24

var installers = map[string]func(*kernelSet){"neon": installNEON}

func floatControl() uint32
func setFloatControl(bits uint32)
func pause()
