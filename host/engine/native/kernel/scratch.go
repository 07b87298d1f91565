package kernel

// scratch is one thread's memory.
type scratch struct {
	Encoder
	tile         tile
	block        block
	nextA, nextB cursor
	nextColumns  span // the columns of b that are likely to be wanted after those at hand

	packedA, packedB buffer
	vector           buffer // a bias, or dot products
	transposedC      buffer // the transpose of this thread's part of c

	norm normScratch
	head head
}

// reserve prepares to pack n elements at a time. Much packing goes to one huge
// page, which is contiguous in physical memory and so spreads evenly over the
// sets of the caches.
func (s *scratch) reserve(n int) {
	const half = hugePageBytes / floatBytes / 2
	if n*floatBytes >= largeBytes && len(s.packedA.data) < half {
		page := allocateAligned(2*half, hugePageBytes)
		adviseHugePages(page)
		s.packedA.data, s.packedB.data = page[:half], page[half:]
	}
}

// buffer is aligned memory that grows to the largest size asked of it.
type buffer struct {
	data []float32
}

// take returns n elements. They are those of the last call, unless it must grow.
func (b *buffer) take(n int) []float32 {
	if n > len(b.data) {
		b.data = Allocate(n)
	}
	return b.data[:n]
}

// matrix takes rows that begin at cache lines. An odd number of lines between long ones spreads
// them over the cache's sets.
func (b *buffer) matrix(rows, cols int) Matrix {
	stride := roundUp(cols, lineFloats)
	if stride > maxTileVectors*lineFloats {
		stride |= lineFloats
	}
	return Matrix{b.take(rows * stride), rows, cols, stride, 1}
}
