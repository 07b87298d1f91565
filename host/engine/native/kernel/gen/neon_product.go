package main

import "fmt"

// The registers of a product kernel. R0 to R5 point to the rows of a, and later
// of c. V0 to V3 hold a row of b, V4 to V7 elements of a, and the rest the sums.
const (
	tileArgs    = "R6"
	tileStep    = "R7"
	tileB       = "R8"
	tileBStep   = "R9"
	tileCount   = "R10"
	firstFactor = 4
	firstSum    = 8
)

// neonTile generates the product kernel for a tile of one shape.
type neonTile struct {
	*neon
	rows, vectors int
}

func (n *neon) product(rows, vectors int) {
	n.begin(n.tile("floats", rows, vectors), tileSignature)
	n.loadInt("t", tileArgs)
	t := neonTile{n, rows, vectors}
	t.accumulate()
	t.scale()
	t.finish()
}

func (t neonTile) field(name string) string {
	return fmt.Sprintf("%d(%s)", fieldOffset("tile", name), tileArgs)
}

func (t neonTile) pointToRows(matrix, stride string) {
	t.emit("MOVD %s, R0", t.field(matrix))
	t.inBytes(t.field(stride), tileStep)
	for i := 1; i < t.rows; i++ {
		t.emit("ADD %s, R%d, R%d", tileStep, i-1, i)
	}
}

func (t neonTile) eachSum(visit func(sum, i, j int)) {
	for index := range t.rows * t.vectors {
		visit(firstSum+index, index/t.vectors, index%t.vectors)
	}
}

// loadRow reads a row of b, or the bias.
func (t neonTile) loadRow() {
	for j := range t.vectors {
		t.emit("FMOVQ %d(%s), F%d", j*neonBytes, tileB, j)
	}
}

// accumulate sums the outer products of each column of a and row of b.
func (t neonTile) accumulate() {
	t.clear(firstSum, t.rows*t.vectors)
	t.pointToRows("a", "aRowStride")
	t.inBytes(t.field("aColStride"), tileStep)
	t.emit("MOVD %s, %s", t.field("b"), tileB)
	t.inBytes(t.field("bStride"), tileBStep)
	t.emit("MOVD %s, %s", t.field("depth"), tileCount)
	t.countDown(tileCount, 1, func() {
		t.loadRow()
		t.emit("ADD %s, %s", tileBStep, tileB)
		t.eachSum(func(sum, i, j int) {
			factor := firstFactor + i%(firstSum-firstFactor)
			if j == 0 {
				t.emit("VLD1R.P (R%d)(%s), [V%d.S4]", i, tileStep, factor)
			}
			t.op(fmla, sum, j, factor)
		})
	})
}

// scale applies alpha and the bias.
func (t neonTile) scale() {
	t.broadcast(t.field("alpha"), firstFactor)
	t.eachSum(func(sum, _, _ int) { t.op(fmul, sum, sum, firstFactor) })
	t.emit("MOVD %s, %s", t.field("bias"), tileB)
	t.skipIf("CBZ "+tileB+",", func() {
		t.loadRow()
		t.eachSum(func(sum, _, j int) { t.op(fadd, sum, sum, j) })
	})
}

// finish adds beta·c, applies the ReLU, stores and returns.
func (t neonTile) finish() {
	t.pointToRows("c", "cStride")
	t.emit("MOVD %s, %s", t.field("width"), tileCount)

	t.emit("MOVWU %s, %s", t.field("beta"), temporary)
	t.emit("TSTW $0x%x, %s", signMask-1, temporary)
	t.skipIf("BEQ", func() {
		t.broadcast(t.field("beta"), firstFactor)
		t.eachSum(func(sum, i, j int) {
			t.access(i, j, func(at string) { t.emit("FMOVQ %s, F0", at) }, func(at string, lane int) {
				t.emit("MOVWU %s, %s", at, temporary)
				t.emit("VMOV %s, V0.S[%d]", temporary, lane)
			})
			t.op(fmla, sum, 0, firstFactor)
		})
	})

	t.emit("MOVBU %s, %s", t.field("relu"), temporary)
	t.skipIf("CBZ "+temporary+",", func() {
		t.clear(0, 1)
		t.eachSum(func(sum, _, _ int) { t.op(fmax, sum, sum, 0) })
	})

	t.eachSum(func(sum, i, j int) {
		t.access(i, j, func(at string) { t.emit("FMOVQ F%d, %s", sum, at) }, func(at string, lane int) {
			t.emit("VMOV V%d.S[%d], %s", sum, lane, temporary)
			t.emit("MOVW %s, %s", temporary, at)
		})
	})
	t.emit("RET")
}

// access reaches vector j in row i of c: whole or, at a ragged edge, lane by lane.
func (t neonTile) access(i, j int, whole func(at string), single func(at string, lane int)) {
	at := func(lane int) string { return fmt.Sprintf("%d(R%d)", j*neonBytes+lane*floatBytes, i) }
	if j < t.vectors-1 {
		whole(at(0))
		return
	}
	done := t.newLabel("done")
	t.emit("CMP $%d, %s", t.vectors*neonLanes, tileCount)
	t.skipIf("BNE", func() {
		whole(at(0))
		t.emit("B %s", done)
	})
	for lane := range neonLanes - 1 {
		if lane > 0 {
			t.emit("CMP $%d, %s", j*neonLanes+lane, tileCount)
			t.emit("BEQ %s", done)
		}
		single(at(lane), lane)
	}
	t.label(done)
}

func (n *neon) peak() {
	const rounds = "R0"
	sums := tileRows * neonTileVectors
	n.begin(n.peakOf("floats"), peakSignature)
	n.loadInt("rounds", rounds)
	n.clear(0, 1+sums)
	n.countDown(rounds, 1, func() {
		for sum := range sums {
			n.op(fmla, 1+sum, 0, 0)
		}
	})
	n.emit("RET")
}

// rowDots multiplies x by the rows of a, four at a time. R0 to R3 point to the
// rows, and V0 to V3 hold their sums.
func (n *neon) rowDots() {
	const (
		group                          = 4
		dst, rows, a, stride, x, count = "R4", "R5", "R6", "R7", "R8", "R9"
		factor                         = 4
	)
	n.begin(n.kernel("rowDots", rowDotsSignature), rowDotsSignature)
	n.loadBase("dst", dst)
	n.loadLen("dst", rows)
	n.loadBase("a", a)
	n.loadStride("stride", stride)
	n.countDown(rows, group, func() {
		for i := range group {
			n.emit("MOVD %s, R%d", a, i)
			n.emit("ADD %s, %s", stride, a)
		}
		n.loadBase("x", x)
		n.loadLen("x", count)
		n.clear(0, group)
		n.sweep(count, 1, func(p piece, _ int) {
			p.next(x, factor)
			for i := range group {
				p.next(fmt.Sprint("R", i), loaded)
				n.op(fmla, i, loaded, factor)
			}
		})
		n.op(faddp, 0, 0, 1)
		n.op(faddp, 2, 2, 3)
		n.op(faddp, 0, 0, 2)
		n.emit("FMOVQ.P F0, %d(%s)", neonBytes, dst)
	})
	n.emit("RET")
}
