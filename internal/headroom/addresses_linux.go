package headroom

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// withinAddressLimit cuts a size to what `ulimit -v` allows, as clusters often set it.
func withinAddressLimit(bytes uint64) uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil {
		return bytes
	}
	free := limit.Cur - min(addressesInUse(), limit.Cur)
	return min(bytes, free/2) // Go's heap and threads need more as they grow
}

// addressesInUse is in bytes. It is gigabytes from the start, which the Go runtime reserves.
func addressesInUse() uint64 {
	var pages uint64
	sizes, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(sizes), &pages) // without /proc, it stays 0
	return pages * uint64(os.Getpagesize())
}
