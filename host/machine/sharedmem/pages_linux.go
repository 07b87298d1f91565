package sharedmem

import "golang.org/x/sys/unix"

// UseHugePages moves the first bytes of the region onto huge pages, where the system
// has them. A pass over a model's weights otherwise misses the TLB every 4 KiB.
func (r *Region) UseHugePages(bytes int) {
	bytes = min(bytes, len(r.bytes)) / hugePageBytes * hugePageBytes
	if bytes > r.hugeBytes {
		_ = unix.Madvise(r.bytes[r.hugeBytes:bytes], unix.MADV_COLLAPSE) // only advice, and new in Linux 6.1
		r.hugeBytes = bytes
	}
}

// GiveBackPages frees the memory that the region has taken, where the system can. Its content is then undefined.
func (r *Region) GiveBackPages() {
	_ = unix.Madvise(r.bytes, unix.MADV_REMOVE) // pages that stay cost only their room
	r.hugeBytes = 0
}
