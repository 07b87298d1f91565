package kernel

import "github.com/optzoo/optzoo/internal/hardware"

// kernelSet holds every kernel for one instruction set. The fields trust their
// arguments: the exported functions check lengths and shapes first.
type kernelSet struct {
	name        string
	lanes       int  // float32 values in a vector
	tileVectors int  // vectors across a full tile
	prefetches  bool // the tiles prefetch the rows of b, and their cursor

	// floats multiplies words of one factor, and pairs those of two. It and the two that make its words may be missing.
	floats, pairs products
	// pairAlong pairs the neighbours in each row of a block of src, and pairAcross each two of its rows.
	pairAlong, pairAcross func(dst []float32, dstStride int, src []float32, srcStride, rows, cols int)

	// rowDots multiplies len(dst) rows of a, a multiple of dotGroup, by x.
	rowDots func(dst, a []float32, stride int, x []float32)
	// movers go from the narrowest to the widest.
	movers []mover

	dot        func(x, y []float32) float64
	sum        func(x []float32) float64
	maxBits    func(x []float32) uint32
	columnSums func(dst, src []float32, rows, stride int)

	// pow needs an exponent other than 0, and of at most maxExponent in size.
	pow func(dst, x []float32, exponent, ofMinusOne float32)

	fill          func(dst []float32, a float32)
	affine        func(dst []float32, a float32, x []float32, b float32)
	axpby         func(dst []float32, a float32, x []float32, b float32, y []float32)
	mulAdd        func(dst []float32, a float32, x, y []float32, b float32, z []float32)
	mul           func(dst, x, y []float32)
	div           func(dst, x, y []float32)
	min           func(dst, x, y []float32)
	max           func(dst, x, y []float32)
	greater       func(dst, x, y []float32)
	divSqrt       func(dst, x, v []float32, scale, eps float32)
	sqrt          func(dst, x []float32)
	abs           func(dst, x []float32)
	sign          func(dst, x []float32)
	exp           func(dst, x []float32)
	log           func(dst, x []float32)
	tanh          func(dst, x []float32)
	sigmoid       func(dst, x []float32)
	softplus      func(dst, x []float32)
	gelu          func(dst, x []float32)
	geluGrad      func(dst, dy, x []float32)
	relu          func(dst, x []float32)
	roundFloat16  func(dst, x []float32)
	roundBFloat16 func(dst, x []float32)
	reluGrad      func(dst, dy, y []float32)
	tanhGrad      func(dst, dy, y []float32)
	sigmoidGrad   func(dst, dy, y []float32)

	rowKernels
}

// productsOf returns the kernels for words of a format.
func (set *kernelSet) productsOf(f Format) *products {
	if f == Paired {
		return &set.pairs
	}
	return &set.floats
}

// plainSet returns the kernels in plain Go, on which the assembly is laid.
func plainSet(name string) *kernelSet {
	set := &kernelSet{
		name:          name,
		lanes:         plainLanes,
		tileVectors:   1,
		floats:        products{peak: peakGo},
		rowDots:       rowDotsGo,
		movers:        []mover{{1, copyRowsGo, transposeGo}},
		dot:           dotGo,
		sum:           sumGo,
		maxBits:       maxBitsGo,
		columnSums:    columnSumsGo,
		fill:          fillGo,
		affine:        affineGo,
		axpby:         axpbyGo,
		mulAdd:        mulAddGo,
		mul:           mulGo,
		div:           divGo,
		min:           minGo,
		max:           maxGo,
		greater:       greaterGo,
		divSqrt:       divSqrtGo,
		sqrt:          sqrtGo,
		abs:           absGo,
		sign:          signGo,
		exp:           expGo,
		log:           logGo,
		tanh:          tanhGo,
		sigmoid:       sigmoidGo,
		softplus:      softplusGo,
		gelu:          geluGo,
		geluGrad:      geluGradGo,
		relu:          reluGo,
		pow:           powGo,
		reluGrad:      reluGradGo,
		tanhGrad:      tanhGradGo,
		sigmoidGrad:   sigmoidGradGo,
		roundFloat16:  roundFloat16Go,
		roundBFloat16: roundBFloat16Go,
		rowKernels:    plainRowKernels,
	}
	for rows := range set.floats.tiles {
		set.floats.tiles[rows][0] = tileGo
	}
	return set
}

func (set *kernelSet) tileWidth() int { return set.tileVectors * set.lanes }

// newSet returns the kernels for one of hardware.ISAs.
func newSet(name string) *kernelSet {
	set := plainSet(name)
	if install := installers[name]; install != nil {
		install(set)
	}
	return set
}

var active = newSet(hardware.ISA())
