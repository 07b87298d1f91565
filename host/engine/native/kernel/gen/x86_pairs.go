package main

import (
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // Operands read as assembly.
	"github.com/mmcloughlin/avo/reg"

	"github.com/optzoo/optzoo/host/engine/native/kernel/gen/x86"
)

// generatePairs writes the kernels that need AVX512_BF16, and their installer.
func (x x86Kernels) generatePairs() {
	x.paired = true
	x.installer("Pairs", func() {
		x.products()
		x.pairAlong()
		x.pairAcross()
	})
}

// pairAlong takes two vectors of a row at a time.
func (x x86Kernels) pairAlong() {
	begin(x.kernel("pairAlong", moveSignature), moveSignature)
	dst, dstStride := x86.SliceBase("dst"), x86.StrideArgument("dstStride")
	src, srcStride := x86.SliceBase("src"), x86.StrideArgument("srcStride")
	whole, rest := x86.Argument("cols"), x86.Argument("cols")
	asm.ANDQ(U8(2*x.Lanes-1), rest)
	asm.SUBQ(rest, whole)
	asm.SHRQ(U8(1), whole)

	bits, first, second := asm.GP64(), asm.K(), asm.K()
	asm.MOVQ(I32(-1), bits)
	asm.BZHIQ(rest, bits, bits)
	asm.KMOVW(bits.As32(), first)
	asm.SHRQ(U8(x.Lanes), bits)
	asm.KMOVW(bits.As32(), second)
	asm.INCQ(rest)
	asm.SHRQ(U8(1), rest)
	words := x.FirstLanes(rest)

	x86.CountDown("row", x86.Argument("rows"), 1, func() {
		word := asm.GP64()
		convert := func(first, second, words x86.Mask) {
			from := x86.At(src).Idx(word, 2*x86.FloatBytes)
			x.Store(x86.Narrow(x.Load(from, first), x.Load(from.Offset(x.Bytes()), second)), x86.Element(dst, word), words)
		}
		asm.XORQ(word, word)
		x86.CountDown("whole", x86.Word(whole), x.Lanes, func() {
			convert(nil, nil, nil)
			asm.ADDQ(U8(x.Lanes), word)
		})
		asm.TESTQ(rest, rest)
		asm.JZ(LabelRef("next"))
		convert(first, second, words)
		asm.Label("next")
		asm.ADDQ(srcStride, src)
		asm.ADDQ(dstStride, dst)
	})
	x86.End()
}

// pairAcross takes a vector from each of two rows, and interleaves them.
func (x x86Kernels) pairAcross() {
	table := x86.Table("interleaving")
	for lane := range x.Lanes {
		asm.AddDatum(lane*x86.FloatBytes, U32(lane|(lane+x.Lanes)<<16))
	}
	begin(x.kernel("pairAcross", moveSignature), moveSignature)
	dst, dstStride := x86.SliceBase("dst"), x86.StrideArgument("dstStride")
	src, srcStride := x86.SliceBase("src"), x86.StrideArgument("srcStride")
	rows, cols, order := x86.Argument("rows"), x86.Argument("cols"), x.Load(table, nil)
	rest := x.LeftoverLanes(cols)
	pairRow := func(label string, partner func(col reg.Register, m x86.Mask) reg.Register) {
		col, left := asm.GP64(), x86.Word(cols)
		convert := func(m x86.Mask) {
			v := x86.Narrow(x.Load(x86.Element(src, col), m), partner(col, m))
			asm.VPERMW(v, order, v)
			x.Store(v, x86.Element(dst, col), m)
		}
		asm.XORQ(col, col)
		x86.CountDown(label, left, x.Lanes, func() {
			convert(nil)
			asm.ADDQ(U8(x.Lanes), col)
		})
		asm.JZ(LabelRef(label + "_paired"))
		convert(rest)
		asm.Label(label + "_paired")
	}
	x86.CountDown("row", rows, 2, func() {
		below := asm.GP64()
		asm.LEAQ(x86.At(src).Idx(srcStride, 1), below)
		pairRow("two", func(col reg.Register, m x86.Mask) reg.Register { return x.Load(x86.Element(below, col), m) })
		asm.LEAQ(x86.At(below).Idx(srcStride, 1), src)
		asm.ADDQ(dstStride, dst)
	})
	asm.JZ(LabelRef("end"))
	pairRow("one", func(reg.Register, x86.Mask) reg.Register { return x.Zero() })
	asm.Label("end")
	x86.End()
}
