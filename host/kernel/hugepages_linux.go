package kernel

import "golang.org/x/sys/unix"

// adviseHugePages is only a hint: ordinary pages serve if it is refused.
func adviseHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
}
