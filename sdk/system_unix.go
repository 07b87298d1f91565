//go:build unix

package sdk

import (
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/optzoo/optzoo/sdk/proto"
)

func mapShared(memory *proto.Memory) (unsafe.Pointer, error) {
	return unix.MmapPtr(int(memory.GetFd()), 0, nil, uintptr(memory.GetBytes()),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

// awaitOrphaning returns once the parent has died, and another process has adopted this one.
func awaitOrphaning(parent int) {
	for os.Getppid() == parent {
		time.Sleep(250 * time.Millisecond)
	}
}
