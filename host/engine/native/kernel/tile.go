package kernel

// tile is the work of one call of a product's innermost kernel:
//
//	c = act(alpha·a·b + beta·c + bias)
//
// a and b hold words (see Format). The generator reads this file for the offsets of the fields, so it must
// compile on its own.
type tile struct {
	a    []float32 // rows × depth
	b    []float32 // depth × width; each row can be read up to a whole number of vectors
	c    []float32 // rows × width; not read when beta is 0
	bias []float32 // nil, or one for each column, readable like a row of b

	rows, width, depth int

	aRowStride, aColStride, bStride, cStride int

	alpha, beta float32
	relu        bool

	ahead   *cursor // never nil
	kernels *products
}

// products is the innermost kernels for one kind of word.
type products struct {
	// tiles[rows-1][vectors-1] computes a tile of that shape.
	tiles [tileRows][maxTileVectors]func(t *tile)
	// peak does the multiply-adds of one row of b in a full tile, in each round.
	peak func(rounds int)
}

// cursor walks over the rows of a block that will be needed soon. A tile kernel
// may prefetch some of it between multiply-adds, where that costs no time.
// These addresses are never read through.
type cursor struct {
	next, rowEnd     uintptr
	end              uintptr // the walk is over when rowEnd reaches it
	rowBytes, stride uintptr
	// Unless it is 0, so many lines are fetched at a time for this core's sole use. Otherwise
	// each store to them would wait for other cores to give up their copies.
	linesToWrite int
}

// rowShape is the part of its matrices that a row kernel works on. Row i
// begins at i·stride, and has cols + i·growth elements: at least one.
type rowShape struct {
	rows, cols, growth, stride int
}

// A tile's sums stay in registers: one for each of its rows and vectors.
const (
	tileRows       = 6
	maxTileVectors = 4
)

// depthPerPrefetch is how far a tile kernel goes between two moves of its cursor.
const depthPerPrefetch = 4
