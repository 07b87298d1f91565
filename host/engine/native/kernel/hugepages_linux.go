package kernel

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages is only a hint: ordinary pages serve if it is refused.
func adviseHugePages(data []float32) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(&data[0])), len(data)*floatBytes)
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
}
