//go:build !purego

package kernel

// flushBits are MXCSR's "flush to zero" and "denormals are zero".
const flushBits = 1<<15 | 1<<6

var installers = map[string]func(*kernelSet){"avx512": installAVX512, "avx2": installAVX2}

func floatControl() uint32
func setFloatControl(bits uint32)
func pause()
