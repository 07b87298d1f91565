package main

import (
	. "github.com/mmcloughlin/avo/build" //nolint:revive,staticcheck // Instructions read as assembly.
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // So do their operands.
	"github.com/mmcloughlin/avo/reg"
)

// x86Tile generates the product kernel for a tile of one shape.
type x86Tile struct {
	x86
	rows, vectors int
	args          reg.Register
	sums          []reg.VecVirtual // row after row
}

func (x x86) product(rows, vectors int) {
	begin(x.tile(rows, vectors), tileSignature)
	t := x86Tile{x, rows, vectors, intParam("t"), x.zeros(rows * vectors)}
	t.prefetchOutput()
	t.accumulate()
	t.scale()

	lastLanes := clone(t.field("width"))
	SUBQ(U32((vectors-1)*x.lanes), lastLanes)
	if !x.avx512() {
		// Masked stores are slow in AVX2, so only a ragged tile uses them.
		CMPQ(lastLanes, U32(x.lanes))
		JNE(LabelRef("ragged"))
		t.finish("whole", x.whole())
		Label("ragged")
	}
	t.finish("ragged", x.first(lastLanes))
}

func (t x86Tile) field(name string) Mem {
	return Mem{Base: t.args, Disp: fieldOffset("tile", name)}
}

// stride loads a field, in bytes.
func (t x86Tile) stride(name string) reg.Register {
	stride := clone(t.field(name))
	SHLQ(U8(2), stride)
	return stride
}

// prefetchOutput fetches c while the sums are formed, if that takes long enough to help.
func (t x86Tile) prefetchOutput() {
	const minDepth = 16
	CMPQ(t.field("depth"), U8(minDepth))
	JL(LabelRef("shallow"))
	c, rows := clone(t.field("c")), newStrided(t.stride("cStride"), t.rows)
	rowBytes := t.vectors * t.bytes()
	for i := range t.rows {
		for offset := 0; offset < rowBytes; offset += lineBytes {
			PREFETCHT0(rows.row(c, i).Offset(offset))
		}
		PREFETCHT0(rows.row(c, i).Offset(rowBytes - 1))
	}
	Label("shallow")
}

// accumulate adds to the sums the outer product of each column of a and row of b.
func (t x86Tile) accumulate() {
	const rowsAhead = 8
	a, aRows, aStep := clone(t.field("a")), newStrided(t.stride("aRowStride"), t.rows), t.stride("aColStride")
	b, bStep := clone(t.field("b")), t.stride("bStride")
	step := func() {
		row := make([]reg.VecVirtual, t.vectors)
		for j := range row {
			row[j] = t.load(Mem{Base: b, Disp: j * t.bytes()})
			if j*t.bytes()%lineBytes == 0 {
				PREFETCHT0(Mem{Base: b, Index: bStep, Scale: rowsAhead, Disp: j * t.bytes()})
			}
		}
		for i := range t.rows {
			factor := t.broadcast(aRows.row(a, i))
			for j := range row {
				VFMADD231PS(row[j], factor, t.sums[i*t.vectors+j])
			}
		}
		ADDQ(aStep, a)
		ADDQ(bStep, b)
	}

	depth := clone(t.field("depth"))
	if t.rows == tileRows {
		t.withCursor(func(prefetch func()) {
			countDown("unrolled", depth, depthPerPrefetch, func() {
				prefetch()
				for range depthPerPrefetch {
					step()
				}
			})
		})
	}
	countDown("single", depth, 1, step)
}

// withCursor keeps the tile's cursor in registers during loop. prefetch fetches its next lines, and moves it on.
func (t x86Tile) withCursor(loop func(prefetch func())) {
	cursor := clone(t.field("ahead"))
	field := func(name string) Mem { return Mem{Base: cursor, Disp: fieldOffset("cursor", name)} }
	next, rowEnd := reg.RAX, clone(field("rowEnd"))
	MOVQ(field("next"), next)
	loop(func() {
		lines := t.tileVectors / 2
		CMPQ(rowEnd, field("end"))
		JAE(LabelRef("prefetched"))
		if t.avx512() { // not every CPU with AVX2 has PREFETCHW
			left := clone(field("linesToWrite"))
			TESTQ(left, left)
			JZ(LabelRef("to_read"))
			Label("to_write")
			prefetchToWriteAtAX()
			ADDQ(U8(lineBytes), next)
			DECQ(left)
			JNZ(LabelRef("to_write"))
			JMP(LabelRef("moved"))
			Label("to_read")
		}
		for line := range lines {
			PREFETCHT1(Mem{Base: next, Disp: line * lineBytes})
		}
		ADDQ(U32(lines*lineBytes), next)
		Label("moved")
		CMPQ(next, rowEnd)
		JB(LabelRef("prefetched"))
		ADDQ(field("stride"), rowEnd)
		MOVQ(rowEnd, next)
		SUBQ(field("rowBytes"), next)
		ANDQ(I8(-lineBytes), next)
		Label("prefetched")
	})
	MOVQ(next, field("next"))
	MOVQ(rowEnd, field("rowEnd"))
}

// prefetchToWriteAtAX emits PREFETCHW (AX), which Go's assembler lacks.
func prefetchToWriteAtAX() {
	for _, code := range []U8{0x0f, 0x0d, 0x08} {
		Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []Op{code}})
	}
}

// scale applies alpha and the bias.
func (t x86Tile) scale() {
	CMPL(t.field("alpha"), U32(one.bits))
	JE(LabelRef("scaled"))
	alpha := t.broadcast(t.field("alpha"))
	for _, sum := range t.sums {
		VMULPS(alpha, sum, sum)
	}
	Label("scaled")

	bias := clone(t.field("bias"))
	TESTQ(bias, bias)
	JZ(LabelRef("biased"))
	for j := range t.vectors {
		shift := t.load(Mem{Base: bias, Disp: j * t.bytes()})
		for i := range t.rows {
			VADDPS(shift, t.sums[i*t.vectors+j], t.sums[i*t.vectors+j])
		}
	}
	Label("biased")
}

// finish adds beta·c, applies the ReLU, stores and returns. The last vector of
// each row goes through last.
func (t x86Tile) finish(label string, last access) {
	c, rows := clone(t.field("c")), newStrided(t.stride("cStride"), t.rows)
	eachSum := func(visit func(a access, sum reg.VecVirtual, at Mem)) {
		for index, sum := range t.sums {
			i, j := index/t.vectors, index%t.vectors
			a := t.whole()
			if j == t.vectors-1 {
				a = last
			}
			visit(a, sum, rows.row(c, i).Offset(j*t.bytes()))
		}
	}

	TESTL(U32(signMask-1), t.field("beta"))
	JZ(LabelRef(label + "_added"))
	beta := t.broadcast(t.field("beta"))
	eachSum(func(a access, sum reg.VecVirtual, at Mem) { VFMADD231PS(a.read(at), beta, sum) })
	Label(label + "_added")

	CMPB(t.field("relu"), U8(0))
	JE(LabelRef(label + "_store"))
	floor := t.zeros(1)[0]
	for _, sum := range t.sums {
		VMAXPS(sum, floor, sum)
	}
	Label(label + "_store")
	eachSum(access.write)
	end()
}

// peak does a full tile's multiply-adds in each round, and nothing else.
func (x x86) peak() {
	begin(x.kernel("peak", peakSignature), peakSignature)
	sums, factor := x.zeros(tileRows*x.tileVectors), x.zeros(1)[0]
	countDown("round", intParam("rounds"), 1, func() {
		for _, sum := range sums {
			VFMADD231PS(factor, factor, sum)
		}
	})
	end()
}

// rowDots multiplies x by the rows of a, four at a time.
func (x x86) rowDots() {
	const group, ways = 4, 2
	begin(x.kernel("rowDots", rowDotsSignature), rowDotsSignature)
	dst, a, vector := sliceBase("dst"), sliceBase("a"), sliceBase("x")
	strides := newStrided(strideParam("stride"), group)
	countDown("group", sliceLen("dst"), group, func() {
		rows := make([]reg.Register, group)
		for i := range rows {
			rows[i] = GP64()
			LEAQ(strides.row(a, i), rows[i])
		}
		sums := x.zeros(ways * group)
		x.sweep(sliceLen("x"), ways, func(from access, ways int, at locator) {
			for way := range ways {
				factor := from.read(at(vector, way))
				for i, row := range rows {
					VFMADD231PS(from.read(at(row, way)), factor, sums[way*group+i])
				}
			}
		})

		folded := make([]reg.Register, group)
		for i := range folded {
			VADDPS(sums[group+i], sums[i], sums[i])
			folded[i] = x.fold(sums[i], VADDPS)
		}
		VHADDPS(folded[1], folded[0], folded[0])
		VHADDPS(folded[3], folded[2], folded[2])
		VHADDPS(folded[2], folded[0], folded[0])
		VMOVUPS(folded[0], Mem{Base: dst})
		ADDQ(U8(group*floatBytes), dst)
		LEAQ(strides.row(a, group), a)
	})
	end()
}
