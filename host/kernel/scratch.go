package kernel

import "unsafe"

const (
	floatBytes    = 4
	lineBytes     = 64
	lineFloats    = lineBytes / floatBytes
	hugePageBytes = 2 << 20

	// largeBytes is the size from which a buffer asks for a huge page. That is
	// contiguous in physical memory, so it spreads evenly over the caches' sets.
	largeBytes = 128 << 10
)

// scratch is one thread's memory for products.
type scratch struct {
	tile  tile
	block block

	packedA, packedB buffer
	vector           buffer // a bias, or dot products
	partial          buffer // this thread's term of a deep product
}

// buffer is aligned memory that grows to the largest size asked of it.
type buffer struct {
	data []float32
}

// take returns n elements. They are those of the last call, unless it must grow.
func (b *buffer) take(n int) []float32 {
	if n > len(b.data) {
		b.grow(n)
	}
	return b.data[:n]
}

func (b *buffer) grow(n int) {
	if n*floatBytes < largeBytes {
		b.data = aligned(n, lineBytes)
		return
	}
	b.data = aligned(roundUp(n, hugePageBytes/floatBytes), hugePageBytes)
	adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&b.data[0])), len(b.data)*floatBytes))
}

func aligned(n, boundary int) []float32 {
	data := make([]float32, n+boundary/floatBytes)
	skip := -uintptr(unsafe.Pointer(&data[0])) % uintptr(boundary)
	return data[skip/floatBytes:][:n]
}
