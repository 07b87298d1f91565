package sharedmem

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// withinUlimits cuts a size to what `ulimit -v` and `ulimit -f` allow, as clusters often set them.
// A region counts in full against both, however little of it is touched.
func withinUlimits(bytes uint64) uint64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) == nil {
		free := limit.Cur - min(addressesInUse(), limit.Cur)
		bytes = min(bytes, free/2) // Go's heap and threads need more as they grow
	}
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil {
		bytes = min(bytes, limit.Cur)
	}
	return bytes
}

// addressesInUse is in bytes. It is gigabytes from the start, which the Go runtime reserves.
func addressesInUse() uint64 {
	var pages uint64
	sizes, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(sizes), &pages) // without /proc, it stays 0
	return pages * uint64(os.Getpagesize())
}
