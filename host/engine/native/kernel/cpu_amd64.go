//go:build !purego

package kernel

import "github.com/klauspost/cpuid/v2"

// flushBits are MXCSR's "flush to zero" and "denormals are zero".
const flushBits = 1<<15 | 1<<6

var installers = map[string]func(*kernelSet){
	"avx2": installAVX2,
	"avx512": func(set *kernelSet) {
		installAVX512(set)
		// AMD's cores issue the instruction as often as a float32 multiply-add. It has not been seen to gain on others.
		if cpuid.CPU.VendorID == cpuid.AMD && cpuid.CPU.Supports(cpuid.AVX512BF16, cpuid.AVX512BW) {
			installPairs(set)
		}
	},
}

func floatControl() uint32
func setFloatControl(bits uint32)
func pause()
