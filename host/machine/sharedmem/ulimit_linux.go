package sharedmem

import "golang.org/x/sys/unix"

// withinFileLimit cuts a size to what `ulimit -f` allows. A region counts in full, however little of it is touched.
func withinFileLimit(bytes int64) int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) != nil {
		return bytes
	}
	return int64(min(uint64(bytes), limit.Cur))
}
