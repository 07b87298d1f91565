// Package headroom says how much more memory the process may take, so that a shortage is an
// error in advance rather than a crash or a kill.
package headroom

import (
	"runtime"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"

	"github.com/optzoo/optzoo/internal/usage"
)

// total is the machine's memory, or less under a cgroup.
var total = sync.OnceValue(func() uint64 {
	if limit, err := memlimit.FromCgroup(); err == nil {
		return min(memory.TotalMemory(), limit)
	}
	return memory.TotalMemory()
})

// Bytes returns what is left beside Go's heap, which holds the data sets.
func Bytes() int64 {
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	held := heap.Sys - heap.HeapReleased
	return int64(withinAddressLimit(total() - min(held, total())))
}

// Require refuses to read what would take more bytes than are left.
func Require(what string, bytes int64) error {
	const mebibyte = 1 << 20
	if left := Bytes(); bytes > left {
		return usage.Errorf("reading %s needs at least %d MiB more memory, and %d MiB is left", what, bytes/mebibyte, left/mebibyte)
	}
	return nil
}
