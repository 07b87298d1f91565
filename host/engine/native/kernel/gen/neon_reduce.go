package main

// The first 2·reduceWays vector registers hold a reduction's sums. These follow.
const (
	loaded    = 2 * reduceWays
	wideLeft  = loaded + 1
	wideRight = loaded + 3
)

// widen loads the next piece as two vectors of float64, to and to+1.
func (p piece) widen(pointer string, to int) {
	p.next(pointer, loaded)
	p.op(fcvtl, to, loaded)
	p.op(fcvtl2, to+1, loaded)
}

// reduce sweeps over x, whose pointer is R0, and then combines all the sums into V0.
func (n *neon) reduce(sums int, combine instruction, body func(p piece, way int)) {
	const count = "R2"
	n.loadBase("x", "R0")
	n.loadLen("x", count)
	n.clear(0, sums)
	n.sweep(count, reduceWays, body)
	for sum := 1; sum < sums; sum++ {
		n.op(combine, 0, 0, sum)
	}
}

func (n *neon) returnTotal() {
	n.op(faddp2D, 0, 0, 0)
	n.emit("FMOVD F0, %s", n.result())
	n.emit("RET")
}

func (n *neon) dot() {
	n.begin(n.kernel("dot", dotSignature), dotSignature)
	n.loadBase("y", "R1")
	n.reduce(2*reduceWays, fadd2D, func(p piece, way int) {
		p.widen("R0", wideLeft)
		p.widen("R1", wideRight)
		for half := range 2 {
			n.op(fmla2D, 2*way+half, wideLeft+half, wideRight+half)
		}
	})
	n.returnTotal()
}

// addWide adds the next piece to the sums of one way.
func (p piece) addWide(pointer string, way int) {
	p.widen(pointer, wideLeft)
	for half := range 2 {
		p.op(fadd2D, 2*way+half, 2*way+half, wideLeft+half)
	}
}

func (n *neon) sum() {
	n.begin(n.kernel("sum", sumSignature), sumSignature)
	n.reduce(2*reduceWays, fadd2D, func(p piece, way int) { p.addWide("R0", way) })
	n.returnTotal()
}

// maxBits shifts the sign out, and compares what is left as unsigned integers.
func (n *neon) maxBits() {
	n.begin(n.kernel("maxBits", maxBitsSignature), maxBitsSignature)
	n.reduce(reduceWays, umax, func(p piece, way int) {
		p.next("R0", loaded)
		n.op(shl(1), loaded, loaded)
		n.op(umax, way, way, loaded)
	})
	n.op(umaxv, 0, 0)
	n.emit("VMOV V0.S[0], R0")
	n.emit("LSR $1, R0")
	n.emit("MOVW R0, %s", n.result())
	n.emit("RET")
}

// columnSums goes down the matrix once for each vector of columns, adding in float64.
func (n *neon) columnSums() {
	const dst, cols, src, stride, row, rows, cell = "R0", "R1", "R2", "R3", "R4", "R5", "R6"
	n.begin(n.kernel("columnSums", columnSumsSignature), columnSumsSignature)
	n.loadBase("dst", dst)
	n.loadLen("dst", cols)
	n.loadBase("src", src)
	n.loadStride("stride", stride)
	n.sweep(cols, 1, func(p piece, _ int) {
		n.clear(0, 2)
		n.emit("MOVD %s, %s", src, row)
		n.loadInt("rows", rows)
		n.countDown(rows, 1, func() {
			n.emit("MOVD %s, %s", row, cell)
			p.addWide(cell, 0)
			n.emit("ADD %s, %s", stride, row)
		})
		n.op(fcvtn, 0, 0)
		n.op(fcvtn2, 0, 1)
		p.put(0, dst)
		n.emit("ADD $%d, %s", p.bytes, src)
	})
	n.emit("RET")
}
