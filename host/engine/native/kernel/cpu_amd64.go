//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// flushBits are MXCSR's "flush to zero" and "denormals are zero".
const flushBits = 1<<15 | 1<<6

func assemblySets() []*kernelSet {
	var sets []*kernelSet
	x86 := &cpu.X86
	if x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasBMI2 {
		sets = append(sets, assemblySet("avx512", installAVX512))
	}
	if x86.HasAVX2 && x86.HasFMA {
		sets = append(sets, assemblySet("avx2", installAVX2))
	}
	return sets
}

func floatControl() uint32
func setFloatControl(bits uint32)
func pause()
