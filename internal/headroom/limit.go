package headroom

import (
	"fmt"

	"github.com/pbnjay/memory"
)

// Machine returns the bytes of memory that the machine has, whatever this process may use of them.
func Machine() int64 { return int64(memory.TotalMemory()) }

// Limit names what holds Bytes below the machine's memory. It is empty if nothing does.
func Limit() string {
	switch {
	case withinAddressLimit(total()) < total():
		return "`ulimit -v` limits its addresses"
	case total() < memory.TotalMemory():
		return fmt.Sprintf("a cgroup, such as a container's or that of sbatch's --mem, limits it to %d MiB", total()>>20)
	default:
		return ""
	}
}
