// Package sharedmem provides memory that a child process can map too. It has no
// name in the file system, so nothing is left of it when both are gone, however they end.
package sharedmem

import (
	"sync"
	"unsafe"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// Region is a range of addresses. Only the pages that are touched take memory.
type Region struct {
	bytes []byte
	system
}

// Floats returns the whole region.
func (r *Region) Floats() []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(&r.bytes[0])), len(r.bytes)/4)
}

// Capacity returns the bytes of memory that this process may use: the machine's, or less under a cgroup or a ulimit.
var Capacity = sync.OnceValue(func() int64 {
	total := memory.TotalMemory()
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return int64(withinUlimits(total))
})
