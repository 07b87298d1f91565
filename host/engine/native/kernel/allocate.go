package kernel

import "unsafe"

const (
	floatBytes    = 4
	lineBytes     = 64
	lineFloats    = lineBytes / floatBytes
	hugePageBytes = 2 << 20

	// largeBytes is the size from which memory is worth huge pages.
	largeBytes = 128 << 10
)

// Allocate returns n zeros that start at a cache line. On Linux, large slices
// ask for huge pages, which neighbours on the heap can share.
func Allocate(n int) []float32 {
	if n*floatBytes < largeBytes {
		return allocateAligned(n, lineBytes)
	}
	// The runtime gives a large object whole pages of its own. Advising all of
	// them leaves no gap before the next.
	const heapPageBytes = 8 << 10
	data := make([]float32, roundUp(n, heapPageBytes/floatBytes))
	adviseHugePages(data)
	return data[:n:n]
}

func allocateAligned(n, boundary int) []float32 {
	data := make([]float32, n+boundary/floatBytes)
	skip := -addressOf(&data[0]) % uintptr(boundary)
	return data[skip/floatBytes:][:n:n]
}

func addressOf(element *float32) uintptr { return uintptr(unsafe.Pointer(element)) }
