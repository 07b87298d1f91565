package main

import (
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// x86Tile generates the product kernel for a tile of one shape.
type x86Tile struct {
	x86Kernels
	rows, vectors int
	args          reg.Register
	sums          []reg.VecVirtual // row after row
}

// products writes a tile of each shape, and the loop that measures their peak.
func (x x86Kernels) products() {
	field := "floats"
	if x.paired {
		field = "pairs"
	}
	for rows := 1; rows <= tileRows; rows++ {
		for vectors := 1; vectors <= x.tileVectors; vectors++ {
			x.product(x.tile(field, rows, vectors), rows, vectors)
		}
	}
	x.peak(x.peakOf(field))
}

func (x x86Kernels) product(symbol string, rows, vectors int) {
	begin(symbol, tileSignature)
	t := x86Tile{x, rows, vectors, x86.Argument("t"), x.Zeros(rows * vectors)}
	t.prefetchOutput()
	t.accumulate()
	t.scale()

	lastLanes := x86.Word(t.field("width"))
	asm.SUBQ(U32((vectors-1)*x.Lanes), lastLanes)
	if !x.IsAVX512() {
		// Masked stores are slow in AVX2, so only a ragged tile uses them.
		asm.CMPQ(lastLanes, U32(x.Lanes))
		asm.JNE(LabelRef("ragged"))
		t.finish("whole", nil)
		asm.Label("ragged")
	}
	t.finish("ragged", x.FirstLanesKeeping(lastLanes))
}

func (t x86Tile) field(name string) Mem {
	return Mem{Base: t.args, Disp: fieldOffset("tile", name)}
}

// prefetchOutput fetches c while the sums are formed, if that takes long enough to help.
func (t x86Tile) prefetchOutput() {
	const minDepth = 16
	asm.CMPQ(t.field("depth"), U8(minDepth))
	asm.JL(LabelRef("shallow"))
	c, rows := x86.Word(t.field("c")), x86.NewStrided(x86.InBytes(t.field("cStride")), t.rows)
	rowBytes := t.vectors * t.Bytes()
	for i := range t.rows {
		for offset := 0; offset < rowBytes; offset += x86.LineBytes {
			asm.PREFETCHT0(rows.Row(c, i).Offset(offset))
		}
		asm.PREFETCHT0(rows.Row(c, i).Offset(rowBytes - 1))
	}
	asm.Label("shallow")
}

// accumulate adds to the sums the outer product of each column of a and row of b.
func (t x86Tile) accumulate() {
	const rowsAhead = 8
	a, aRows, aStep := x86.Word(t.field("a")), x86.NewStrided(x86.InBytes(t.field("aRowStride")), t.rows), x86.InBytes(t.field("aColStride"))
	b, bStep := x86.Word(t.field("b")), x86.InBytes(t.field("bStride"))
	step := func() {
		row := make([]reg.VecVirtual, t.vectors)
		for j := range row {
			row[j] = t.Load(Mem{Base: b, Disp: j * t.Bytes()}, nil)
			if j*t.Bytes()%x86.LineBytes == 0 {
				asm.PREFETCHT0(Mem{Base: b, Index: bStep, Scale: rowsAhead, Disp: j * t.Bytes()})
			}
		}
		for i := range t.rows {
			factor := t.Broadcast(aRows.Row(a, i))
			for j := range row {
				x86.MultiplyAdd(t.paired, row[j], factor, t.sums[i*t.vectors+j])
			}
		}
		asm.ADDQ(aStep, a)
		asm.ADDQ(bStep, b)
	}

	depth := x86.Word(t.field("depth"))
	if t.rows == tileRows {
		t.withCursor(func(prefetch func()) {
			x86.CountDown("unrolled", depth, depthPerPrefetch, func() {
				prefetch()
				for range depthPerPrefetch {
					step()
				}
			})
		})
	}
	x86.CountDown("single", depth, 1, step)
}

// withCursor keeps the tile's cursor in registers during loop. prefetch fetches its next lines, and moves it on.
func (t x86Tile) withCursor(loop func(prefetch func())) {
	cursor := x86.Word(t.field("ahead"))
	field := func(name string) Mem { return Mem{Base: cursor, Disp: fieldOffset("cursor", name)} }
	next, rowEnd := reg.RAX, x86.Word(field("rowEnd"))
	asm.MOVQ(field("next"), next)
	loop(func() {
		lines := t.tileVectors / 2
		asm.CMPQ(rowEnd, field("end"))
		asm.JAE(LabelRef("prefetched"))
		if t.IsAVX512() { // not every CPU with AVX2 has PREFETCHW
			left := x86.Word(field("linesToWrite"))
			asm.TESTQ(left, left)
			asm.JZ(LabelRef("to_read"))
			asm.Label("to_write")
			prefetchToWriteAtAX()
			asm.ADDQ(U8(x86.LineBytes), next)
			asm.DECQ(left)
			asm.JNZ(LabelRef("to_write"))
			asm.JMP(LabelRef("moved"))
			asm.Label("to_read")
		}
		for line := range lines {
			asm.PREFETCHT1(Mem{Base: next, Disp: line * x86.LineBytes})
		}
		asm.ADDQ(U32(lines*x86.LineBytes), next)
		asm.Label("moved")
		asm.CMPQ(next, rowEnd)
		asm.JB(LabelRef("prefetched"))
		asm.ADDQ(field("stride"), rowEnd)
		asm.MOVQ(rowEnd, next)
		asm.SUBQ(field("rowBytes"), next)
		asm.ANDQ(I8(-x86.LineBytes), next)
		asm.Label("prefetched")
	})
	asm.MOVQ(next, field("next"))
	asm.MOVQ(rowEnd, field("rowEnd"))
}

// prefetchToWriteAtAX emits PREFETCHW (AX), which Go's assembler lacks.
func prefetchToWriteAtAX() {
	for _, code := range []U8{0x0f, 0x0d, 0x08} {
		asm.Instruction(&ir.Instruction{Opcode: "BYTE", Operands: []Op{code}})
	}
}

// scale applies alpha and the bias.
func (t x86Tile) scale() {
	asm.CMPL(t.field("alpha"), U32(one.bits))
	asm.JE(LabelRef("scaled"))
	alpha := t.Broadcast(t.field("alpha"))
	for _, sum := range t.sums {
		asm.VMULPS(alpha, sum, sum)
	}
	asm.Label("scaled")

	bias := x86.Word(t.field("bias"))
	asm.TESTQ(bias, bias)
	asm.JZ(LabelRef("biased"))
	for j := range t.vectors {
		shift := t.Load(Mem{Base: bias, Disp: j * t.Bytes()}, nil)
		for i := range t.rows {
			asm.VADDPS(shift, t.sums[i*t.vectors+j], t.sums[i*t.vectors+j])
		}
	}
	asm.Label("biased")
}

// finish adds beta·c, applies the ReLU, stores and returns. The last vector of
// each row has only the lanes of last.
func (t x86Tile) finish(label string, last x86.Mask) {
	c, rows := x86.Word(t.field("c")), x86.NewStrided(x86.InBytes(t.field("cStride")), t.rows)
	eachSum := func(visit func(sum reg.Register, at Mem, m x86.Mask)) {
		for index, sum := range t.sums {
			i, j := index/t.vectors, index%t.vectors
			var m x86.Mask
			if j == t.vectors-1 {
				m = last
			}
			visit(sum, rows.Row(c, i).Offset(j*t.Bytes()), m)
		}
	}

	asm.TESTL(U32(signMask-1), t.field("beta"))
	asm.JZ(LabelRef(label + "_added"))
	beta := t.Broadcast(t.field("beta"))
	eachSum(func(sum reg.Register, at Mem, m x86.Mask) { asm.VFMADD231PS(t.Load(at, m), beta, sum) })
	asm.Label(label + "_added")

	asm.CMPB(t.field("relu"), U8(0))
	asm.JE(LabelRef(label + "_store"))
	floor := t.Zero()
	for _, sum := range t.sums {
		x86.AtLeast(sum, floor)
	}
	asm.Label(label + "_store")
	eachSum(t.Store)
	x86.End()
}

// peak does a full tile's multiply-adds in each round, and nothing else.
func (x x86Kernels) peak(symbol string) {
	begin(symbol, peakSignature)
	sums, factor := x.Zeros(tileRows*x.tileVectors), x.Zero()
	x86.CountDown("round", x86.Argument("rounds"), 1, func() {
		for _, sum := range sums {
			x86.MultiplyAdd(x.paired, factor, factor, sum)
		}
	})
	x86.End()
}

// rowDots multiplies x by the rows of a, four at a time.
func (x x86Kernels) rowDots() {
	const group, ways = 4, 2
	begin(x.kernel("rowDots", rowDotsSignature), rowDotsSignature)
	dst, a, vector := x86.SliceBase("dst"), x86.SliceBase("a"), x86.SliceBase("x")
	strides := x86.NewStrided(x86.StrideArgument("stride"), group)
	x86.CountDown("group", x86.SliceLen("dst"), group, func() {
		rows := make([]reg.Register, group)
		for i := range rows {
			rows[i] = asm.GP64()
			asm.LEAQ(strides.Row(a, i), rows[i])
		}
		sums := x.Zeros(ways * group)
		x.EachVectorUnrolled(x86.SliceLen("x"), ways, func(m x86.Mask, ways int, at x86.Locator) {
			for way := range ways {
				factor := x.Load(at(vector, way), m)
				for i, row := range rows {
					asm.VFMADD231PS(x.Load(at(row, way), m), factor, sums[way*group+i])
				}
			}
		})

		folded := make([]reg.Register, group)
		for i := range folded {
			asm.VADDPS(sums[group+i], sums[i], sums[i])
			folded[i] = x.Fold(sums[i], asm.VADDPS)
		}
		asm.VHADDPS(folded[1], folded[0], folded[0])
		asm.VHADDPS(folded[3], folded[2], folded[2])
		asm.VHADDPS(folded[2], folded[0], folded[0])
		asm.VMOVUPS(folded[0], x86.At(dst))
		asm.ADDQ(U8(group*x86.FloatBytes), dst)
		asm.LEAQ(strides.Row(a, group), a)
	})
	x86.End()
}
